"""The comparison on public tables with repeated splits: python -m benchmarks.comparison"""

import argparse
import csv
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from scipy import stats

from benchmarks.measure import DATA, print_header, print_row
from churnsift.core.base.pool import CORES
from churnsift.core.comparison.methods.registry import ALL_METHODS, REFERENCES, methods_for
from churnsift.core.comparison.run import compare
from churnsift.core.report.text.comparison import records
from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.settings import Settings
from churnsift.core.table.load import load_table

METHODS = methods_for("classification")
# The other churn tables are variants of these, and would count their customers twice.
CHURN = ("telco", "bank_churn", "card_churn", "iranian", "bigml", "hr_attrition", "ecommerce")
AIM = "balanced_accuracy"
VERSIONS = {"lp-svm": "exact", "lp-svm-concave": "concave"}
VERSIONS |= {"lp-svm-pairs": "pairs", "lp-svm-gaussian": "Gaussian"}
PAPERS_RIVALS = ["clamping-mlp", "tree"]


def sources() -> dict[str, dict[str, str]]:
    with (DATA / "SOURCES.tsv").open(encoding="utf-8") as file:
        rows = {Path(row["file"]).stem: row for row in csv.DictReader(file, delimiter="\t")}
    bench = [name for name, row in rows.items() if row["file"].startswith("bench/")]
    return {name: rows[name] for name in (*CHURN, *bench)}


def run_split(job: tuple[str, int, list[str], float]) -> pd.DataFrame:
    name, seed, methods, seconds = job
    source, wall, busy = sources()[name], time.perf_counter(), time.process_time()
    label = {"target": source["target"], "positive": source["positive_label"]}
    options = TableOptions(**label, seed=seed, split_rows=True)
    table = load_table(DATA / source["file"], options)
    result = compare(table, Settings(seed=seed), methods, seconds=seconds)
    for line in result.lines:
        if line.failure:
            print(f"{name}, split {seed}: {line.title} failed. {line.failure}", flush=True)
    frame = pd.DataFrame(records(result)).drop(columns=["intervals", "attributes"])
    core = (time.process_time() - busy) / (time.perf_counter() - wall)
    return frame.assign(table=name, split=seed, counts=len(result.counts), core=core)


def wide(results: pd.DataFrame, score: str) -> pd.DataFrame:
    """A row for each table, split and count, and a column for each method."""
    chosen = results[results["method"].isin(list(METHODS))]
    return chosen.pivot_table(score, ["table", "split", "count"], "method").reindex(columns=METHODS)


def lead(scores: pd.DataFrame, a: str, b: str) -> str:
    """In points, where both reach the count. Tables, not splits, are the independent units."""
    leads = 100 * (scores[a] - scores[b]).dropna().groupby("table").mean()
    if len(leads) < 2:
        return f"{leads.mean():+.1f}"
    half = stats.t.ppf(0.975, len(leads) - 1) * leads.sem()
    return f"{leads.mean():+.1f} ± {half:.1f}"


def print_methods(results: pd.DataFrame) -> None:
    runs = results.drop_duplicates(["table", "split", "method"])
    wanted = runs.drop_duplicates(["table", "split"])["counts"].sum()
    accuracy, auc = wide(results, AIM), wide(results, "auc")
    print_header(
        "Method",
        "Balanced accuracy, less LP-SVM's",
        "AUC, less LP-SVM's",
        "Counts reached",
        "Proven",
        "Median seconds",
        "Runs at the limit",
    )
    for name, method in METHODS.items():
        points, method_runs = results[results["method"] == name], runs[runs["method"] == name]
        if points.empty:
            continue
        claims = points["proven"].dropna()
        print_row(
            [
                method.title,
                *("" if name == "lp-svm" else lead(s, name, "lp-svm") for s in (accuracy, auc)),
                f"{len(points) / wanted:.0%}",
                f"{claims.astype(bool).mean():.0%}" if len(claims) else "",
                f"{method_runs['seconds'].median():.1f}",
                f"{(method_runs['ended'] == 'time limit').mean():.0%}",
            ]
        )


def print_tables(results: pd.DataFrame, count: int = 5) -> None:
    shown = results[(results["count"] == count) | results["method"].isin(list(REFERENCES))]
    groups = shown.groupby(["table", "method"])[AIM]
    means, reached, splits = groups.mean(), groups.size(), results["split"].nunique()
    names = [m for m in (*METHODS, "svm-all", "boosting") if m in set(results["method"])]
    print(f"\nTest balanced accuracy with {count} attributes; blank unless every split reached it")
    print_header("Table", *(f"`{name}`" for name in names))
    for table in results["table"].unique():
        row = {
            m: round(100 * means[table, m], 1) for m in names if reached.get((table, m)) == splits
        }
        best = max((row[m] for m in METHODS if m in row), default=None)
        cells = {m: f"**{v}**" if v == best and m in METHODS else str(v) for m, v in row.items()}
        print_row([f"`{table}`", *(cells.get(m, "") for m in names)])


def print_first_paper(results: pd.DataFrame) -> None:
    """As in its Table 1, a cell is one count on one table: here, the mean over splits."""
    print_header("Tables", "Score", "LP-SVM", "Cells", "Beats both", "Beats C-NN", "Beats the tree")
    churn = results["table"].isin(CHURN)
    for group, rows in (("churn", results[churn]), ("other", results[~churn])):
        for score in (AIM, "auc") if len(rows) else ():
            for ours, version in VERSIONS.items():
                three = wide(rows, score)[[ours, *PAPERS_RIVALS]].dropna()
                if three.empty:
                    continue
                cells = three.groupby(["table", "count"]).mean()
                wins = cells[PAPERS_RIVALS].lt(cells[ours] - 1e-12, axis=0)
                shares = (f"{w.sum()} ({w.mean():.0%})" for w in (wins.all(axis=1), *wins.T.values))
                print_row([group, score.replace("_", " "), version, len(cells), *shares])


def print_bilevel(results: pd.DataFrame) -> None:
    if "bilevel" not in set(results["method"]):
        return
    print_header("Bilevel's lead over", "Cases", "Tables", "On validation rows", "On test rows")
    validation, test = wide(results, "validation"), wide(results, AIM)
    proven = wide(results.assign(proven=results["proven"].eq(True)), "proven")["bilevel"] == 1
    churn = pd.Series(test.index.get_level_values("table").isin(CHURN), test.index)
    cases = {"all": churn | True, "churn tables": churn, "other tables": ~churn, "proven": proven}
    for rival, case in [*(("lp-svm", c) for c in cases), ("rfe", "all"), ("genetic", "all")]:
        if (kept := cases[case] & test[rival].notna()).any():
            tables = test[kept].index.get_level_values("table").nunique()
            leads = (lead(scores[kept], "bilevel", rival) for scores in (validation, test))
            print_row([ALL_METHODS[rival].title, case, tables, *leads])


def main(arguments: list[str] | None = None) -> None:
    known = list(sources())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=known, default=known, metavar="NAME")
    parser.add_argument("--churn", action="store_true", help="only the churn tables")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS, metavar="NAME")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2.0, help="for each method on each split")
    parser.add_argument("--jobs", type=int, default=CORES, help="processes")
    parser.add_argument("--out", type=Path, help="save every score to this CSV file")
    options = parser.parse_args(arguments)
    load_kernels()
    start = time.perf_counter()
    methods = list(dict.fromkeys(["lp-svm", *options.methods]))  # the others are set against it
    tables = CHURN if options.churn else options.tables
    jobs = [(t, seed, methods, options.seconds) for t in tables for seed in range(options.splits)]
    with ProcessPoolExecutor(options.jobs, get_context("spawn"), load_kernels) as pool:
        results = pd.concat(pool.map(run_split, jobs), ignore_index=True)
    if options.out:
        results.to_csv(options.out, index=False)
    print(
        f"{len(tables)} tables, {options.splits} splits, {options.seconds:g} s a method, "
        f"{options.jobs} processes: {time.perf_counter() - start:.0f} s. "
        f"A process had {results['core'].mean():.0%} of a core."
    )
    for report in (print_methods, print_tables, print_first_paper, print_bilevel):
        report(results)


if __name__ == "__main__":
    main()

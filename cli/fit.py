"""The command `churnsift fit`, which selects attributes and can save the model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from churnsift.cli.options import File, Json, RefitAll, SearchOptions, expands, study_values
from churnsift.cli.output import print_frame, print_json, print_line, print_notices, print_table
from churnsift.cli.running import progress_bar, run_study, saving
from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import check_output
from churnsift.core.base.notices import Notice, as_flag
from churnsift.core.metrics.base import formatted
from churnsift.core.study.inputs import check_share, read_inputs

if TYPE_CHECKING:
    from churnsift.core.study.result import Result


@expands(options=study_values, search=SearchOptions)
def fit(
    file: File,
    options: dict[str, Any],
    search: SearchOptions,
    as_json: Json = False,
    path: Annotated[bool, typer.Option("--path", help="Add the best set of every count.")] = False,
    stability: Annotated[
        bool, typer.Option("--stability", help="Repeat the choice on resamples.")
    ] = False,
    near_best: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="List every set within this share of the best, such as 0.01, and say which "
            "attributes are indispensable.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Save the model to this JSON file.")] = None,
    refit_all: RefitAll = False,
) -> None:
    """Select attributes and fit an SVM on them.

    Cross-validation chooses the model and the count, unless you give --loss, --shape, --c1, --c2,
    --epsilon or --like. For the papers' own model, give --shape linear.
    """
    if out is not None:
        check_output(out, file, search.checkpoint)
    elif refit_all:
        raise OptionError("A refit changes only the saved model. Give a file for that.", "out")
    check_share(near_best)
    with progress_bar("Reading the table") as control:
        table, settings = read_inputs(file, **options)
        _, result = run_study(table, settings, options, search, control, path, stability, near_best)
    from churnsift.core.report.text.summary import summary

    try:
        if out is not None:  # first, since a reader such as `head` can end the printing
            from churnsift.core.study.final_model import keep_model

            with saving(control, out), progress_bar("Refitting the model") as refitting:
                (model := keep_model(result, None, refitting, refit_all)).save(out)
    finally:
        if as_json:
            print_json(summary(result, path, as_flag))
        else:
            _print(result, path)
    if out is not None:
        rows = "all rows, test rows too" if refit_all else "training and validation rows"
        typer.echo(f"Saved the model, refitted on {rows}, to {out}", err=True)
        for text in model.cautions:
            print_line(f"Warning on the saved model: {text}", stderr=True)


def _print(result: "Result", path: bool) -> None:
    from churnsift.core.report.text import effects, pairs, scores, sentences
    from churnsift.core.report.text.bilevel import aim_title, count_title
    from churnsift.core.report.text.trust import Verdict

    print_line(sentences.headline(result, test=True), bold=True)
    if result.selection.is_void:
        print_line("Give it more time with --time-limit.")
        print_notices(result.notices)
        return
    selection, problem = result.selection, result.problem
    print_line(f"{sentences.proof(selection.certificate)} ({selection.seconds:.2f} s)")
    if result.settings.by_margin:
        print_line(f"{aim_title(problem)}: {result.leaders_score:.1%}.")
    if result.attributes:
        formula, frame, rows = result.formula, result.table.frame.iloc[result.table.split.train], []
        for term in formula.terms:
            effect = effects.describe(term, frame[term.name], formula.scale)
            rows.append((term.name, effect + pairs.partners(formula, term.name)))
        title = f"Effect on {formula.scale.noun}. {result.table.target_type.wording.SIGN}"
        print_table(("Attribute", title.strip(". ")), rows + pairs.effect_rows(formula))
    print_frame(scores.score_table({"Validation": result.model.validation, "Test": result.test}))
    if path and selection.path:
        size, is_bilevel = "At most" if problem.rules.even else "Cost", result.settings.is_bilevel
        titles = ("Count", count_title(problem)) if is_bilevel else (size, "Objective")
        points = []
        for point in selection.path:
            value = f"{point.model.fit.objective:.6g}"
            if point.score is not None:
                value = formatted(point.score, result.settings.metric)
            names = ", ".join(problem.names(point.model.attributes))
            points.append((f"{point.limit:g}", value, sentences.gap(point), names))
        print_table((*titles, "Proven", "Attributes"), points)
        if is_bilevel and (last := selection.path[-1].limit) < problem.rules.most:
            print_line(f"The search fitted no model that uses more than {last:g} before it ended.")
    if found := result.alternatives:
        verdict = Verdict(result, found)
        print_line(verdict.sentences, bold=True)
        print_line(Notice("near-best", verdict.basis, *verdict.notice.remedies).worded(as_flag))
        if found.roles:
            print_frame(verdict.table)
    if (stable := result.stability) and stable.resamples:
        shares = ((name, f"{share:.0%}") for name, share in stable.shares.items())
        print_table(("Attribute", f"Chosen, of {stable.resamples} resamples"), shares)
    print_notices(result.notices)

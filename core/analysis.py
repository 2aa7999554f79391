"""The workflow for a notebook: read a table, fit it, look at it, keep the model."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.files import check_output
from churnsift.core.base.notices import as_keyword
from churnsift.core.base.options import documented
from churnsift.core.base.pool import Pool
from churnsift.core.campaign.economics import Economics
from churnsift.core.campaign.effect import Measurement
from churnsift.core.campaign.trial import read_trial
from churnsift.core.io.source import Source
from churnsift.core.records.options import BuildOptions
from churnsift.core.records.sources import Sources, build_from, named_sources
from churnsift.core.report.charts import path_charts
from churnsift.core.report.charts.effect_charts import effect_figure, pair_figure
from churnsift.core.report.charts.feature_path_chart import feature_path_figure
from churnsift.core.report.charts.near_best_chart import near_best_figure
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.export.built import save_table
from churnsift.core.report.text import measurement, sentences
from churnsift.core.report.text.path import PathTables
from churnsift.core.report.text.summary import summary
from churnsift.core.report.text.trust import Verdict
from churnsift.core.saved_model import SavedModel, load
from churnsift.core.schema.display import REAL
from churnsift.core.schema.options import NOT_OF_A_TRIAL, TableOptions, TreatmentOptions
from churnsift.core.settings import Settings
from churnsift.core.study.choosing import is_untuned
from churnsift.core.study.final_model import keep_model
from churnsift.core.study.inputs import check_share, read_inputs, recipe_of
from churnsift.core.study.near_best_models import near_best_models
from churnsift.core.study.result import Result
from churnsift.core.study.study import Study
from churnsift.core.study.workers import open_pool
from churnsift.core.table.load import load_table
from churnsift.core.table.table import Table


class Analysis:
    """The result of `fit`: the chosen attributes, their figures, and the model to keep."""

    def __init__(self, study: Study, jobs: int | None, near_best: float | None = None) -> None:
        self._result, self._pool = study.result(), Pool(jobs)
        if near_best is not None:
            self._result = self._result.with_alternatives(near_best, Control(), self._pool)
        self._study: Study | None = study  # until the path is known

    def _with_path(self) -> Result:
        if study := self._study:
            self._result, self._study = study.with_path(self._result, self._pool), None
        return self._result

    def __getstate__(self) -> dict[str, Any]:
        self._with_path()  # a search cannot be pickled
        return vars(self)

    def __repr__(self) -> str:
        proof = sentences.proof(self._result.selection.certificate)
        text = f"{sentences.headline(self._result, test=True)} {proof}"
        found = self._result.alternatives
        return f"{text} {Verdict(self._result, found).notice.text}" if found else text

    @property
    def attributes(self) -> list[str]:
        """The chosen attributes, strongest first."""
        return self._result.attributes

    def summary(self, path: bool = True) -> dict[str, Any]:
        """What `churnsift fit --json` prints, with keywords in place of flags in its notices.

        Parameters
        ----------
        path : bool, default=True
            Include the best set of every count. The first time, that may take the rest of the
            time limit.
        """
        return summary(self._with_path() if path else self._result, path)

    def figures(self) -> dict[str, go.Figure]:
        """The dashboard's Plotly figures, by name. Those of errors show the test rows."""
        result = self._with_path()
        model, table, colours = result.model, result.table, attribute_colours(result.table)
        charts = table.target_type.report.error_charts(result, True, REAL)
        figures = {name: chart.figure for name, chart in charts.items()}
        if result.selection.path:
            path = PathTables(result.problem, result.selection.path)
            figures["accuracy"] = path_charts.accuracy_figure(path, model)
            figures["membership"] = path_charts.membership_figure(
                path.sets, path.limit_title, colours, path.position(model)
            )
            if result.settings.method == "lp-svm":
                steps = path.by_count(path.reach(model))
                figures["weights"] = feature_path_figure(steps, colours, steps.place_of(model))
        if (found := result.alternatives) and found.roles:
            shown = near_best_models(result, found, Control(), self._pool)
            figures["near-best"] = near_best_figure(result, shown, colours)
        for term in result.formula.terms:
            values = table.frame[term.name].iloc[table.split.train]
            figures[f"effect: {term.name}"] = effect_figure(
                term, values, colours[term.name], scale=result.formula.scale
            )
        for pair in result.formula.main_pairs:
            figures[f"pair: {pair.name}"] = pair_figure(result.formula, pair)
        return {name: go.Figure(figure.to_dict()) for name, figure in figures.items()}

    def keep(self, base_rate: float | None = None, refit_all: bool = False) -> SavedModel:
        """The model to put to work: refitted on training and validation rows, with
        probabilities or, for a number, intervals.

        Parameters
        ----------
        base_rate : float, optional
            The churn rate of all customers, if the table was sampled by outcome.
        refit_all : bool, default=False
            Once the test score is recorded, fit again on every row, the newest included.
        """
        return keep_model(self._result, base_rate, refit_all=refit_all)


@documented(BuildOptions)
def build(
    customers: Sources | None = None,
    snapshots: Sources | None = None,
    events: Sources | None = None,
    *,
    like: str | os.PathLike[str] | SavedModel | None = None,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Make a churn table from dated records, as `churnsift build` does.

    Parameters
    ----------
    customers, snapshots, events : path, bytes, DataFrame or database URL
        Facts with a row for each customer or subscription, states with a row for each customer and
        date, and logs with a row for each event. Each may be a list of them, or a dict by name.
    {options}
    query : str or list
        A SELECT or a table's name for each URL, in the order above.
    like : path or model, optional
        A model, or a recipe's file, whose recipe makes the table.
    out : path, optional
        Also write the table there, with its recipe.
    **options
        Also the reading options of `read_table`, which apply to every file.

    Returns
    -------
    DataFrame
        The customer, `as_of`, the attributes and `churned`. `attrs["notices"]` says what was
        found in the records. From `attrs["recipe"]`, `fit` knows to split it forward in time.

    Examples
    --------
    >>> orders = pd.DataFrame(
    ...     [("a", "2025-01-10"), ("b", "2025-01-20"), ("a", "2025-03-02")], columns=["who", "day"]
    ... )
    >>> table = build(events={"orders": orders}, customer="who", horizon=30, as_of="2025-01-31")
    >>> table["orders: days since last"].tolist(), table["churned"].tolist()
    ([21, 11], [0, 1])
    """
    if out is not None:
        named = (pair for files in (customers, snapshots, events) for pair in named_sources(files))
        check_output(out, like, *(source for _, source in named))
    built = build_from(customers, snapshots, events, options, recipe_of(like) if like else None)
    if out is not None:
        save_table(built, out, as_keyword)
    return built.labelled(as_keyword)


@documented(TableOptions)
def read_table(source: Source, **options: Any) -> Table:
    """Read a customer table, find its label and roles, and split its rows.

    Parameters
    ----------
    source : path, bytes, DataFrame or database URL
        CSV, Excel or Parquet, perhaps compressed. A SQLAlchemy URL needs a `query`.
    {options}
    """
    return load_table(source, TableOptions.checked(**options))


@documented(Settings, "seed", "task")
def fit(
    source: Source | Table,
    *,
    auto: bool = False,
    stability: bool = False,
    near_best: float | None = None,
    path: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    refit_all: bool = False,
    **options: Any,
) -> Analysis:
    """Select attributes and fit an SVM on them, as `churnsift fit` does.

    Without `loss`, `shape`, `c1`, `c2`, `epsilon` and `like`, cross-validation chooses the model
    and the count, within any cap and rules. With any of them, the others have the defaults below.

    Parameters
    ----------
    source : path, bytes, DataFrame or table
        Unless it comes from `read_table`, that function's options can be given here too.
    {options}
    auto : bool, default=False
        Let cross-validation choose the model even if it is tuned, such as by `like`.
    stability : bool, default=False
        Also repeat the choice on resamples.
    near_best : float, optional
        Also list every set within this share of the best, such as 0.01, and prove which attributes
        are indispensable. That has a time limit of its own, as long as the search's.
    path : bool, default=False
        Find the best set of every count now. Otherwise that waits until it is asked for.
    jobs : int, optional
        Threads. All cores by default.
    scheduler : str, optional
        The address of a Dask scheduler to search on.
    checkpoint : path, optional
        Save the search there, and continue from it if it exists.
    like : path or model, optional
        A saved model to take options from. Those given here override them.
    out : path, optional
        Save the model there, as `.keep().save(out)` would.
    refit_all : bool, default=False
        For the model that `out` saves, as in `.keep()`.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [(k % 30, k % 7, k % 30 < 9) for k in range(300)]
    >>> fit(pd.DataFrame(rows, columns=["months", "calls", "churn"]), keep="months").attributes
    ['months']
    """
    if out is not None:
        check_output(out, source, checkpoint)
    elif refit_all:
        raise OptionError("A refit changes only the kept model. Give it to keep(), or save.", "out")
    check_share(near_best)
    table, settings = read_inputs(source, **options)
    untuned = is_untuned(options, table)
    study = Study(
        table, settings, auto=auto, untuned=untuned, resample=stability, checkpoint=checkpoint
    )
    with open_pool(jobs, scheduler) as pool:
        analysis = Analysis(study.run(pool=pool, path=path), jobs, near_best)
    if out is not None:
        analysis.keep(refit_all=refit_all).save(out)
    return analysis


@documented(TreatmentOptions)
def measure(source: Source, lists: Sequence[Source] = (), **options: Any) -> dict[str, Any]:
    """Tell whether a campaign worked. Returns what `churnsift measure --json` prints.

    Parameters
    ----------
    source : path, bytes, DataFrame or database URL
        A table that says who has left and, unless there are `lists`, who got the offer.
    lists : list of those, optional
        The call list and its control group.
    {options}
    value, value_column, contact_cost, offer_cost : optional
        The prices, for the profit and the return on the spend.
    **options
        How to read `source` and its label, as for `read_table`.
    """
    prices = ("value", "value_column", "contact_cost", "offer_cost")
    economics = Economics.given(**{name: options.pop(name, None) for name in prices})
    treatment = TreatmentOptions.among(options)
    table = TableOptions.checked(**{k: v for k, v in options.items() if k not in dict(treatment)})
    if unused := [name for name in NOT_OF_A_TRIAL if name in options]:
        raise OptionError("That option is only for a table to fit. Leave it out.", *unused)
    measured = Measurement.of(read_trial(source, table, treatment, lists))
    earnings = measured.earnings(economics) if economics else None
    return measurement.summary(measured, earnings, as_keyword)


def load_model(path: str | os.PathLike[str]) -> SavedModel:
    """Load a model from the file `path`, which this or any earlier release saved."""
    return load(path)

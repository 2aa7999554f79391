"""A sample of any problem that is small enough for the single-level model."""

from dataclasses import replace

import numpy as np

from churnsift.core.base.control import Control
from churnsift.core.features.dataset import Dataset, Sample
from churnsift.core.features.encoding import Code, Encoding, NumberCode
from churnsift.core.selection.kkt.milp import printed_settings
from churnsift.core.selection.lp_svm import greedy
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.table.splits.sampling import stratified_rows

ATTRIBUTES = 4
WIDTH = 10  # encoded columns; the first attribute is taken however wide it is
FEWEST = 6  # rows of each class, so that a rare churner does not make the check trivial


def _strongest(problem: SelectionProblem) -> list[int]:
    """Required attributes first, then in the order of forward selection on the training rows."""
    rules, widths = problem.rules, np.diff(problem.dataset.encoding.starts)
    free = replace(rules, budget=None, max_attributes=None)
    grown = greedy.grow(problem.solver, free, len(rules.required) + ATTRIBUTES, 3, Control())
    others = greedy.shortlist(problem.solver, free, rules.required, len(rules.candidates))
    chosen: list[int] = []
    for j in dict.fromkeys([*rules.required, *(j for subset, _ in grown for j in subset), *others]):
        fits = not chosen or widths[[*chosen, j]].sum() <= WIDTH
        if len(chosen) < ATTRIBUTES and fits and rules.allows((j,)):
            chosen.append(j)
    return sorted(chosen)


def _standardised(dataset: Dataset) -> Dataset:
    """Standardise a dataset's numbers, whose raw units would make the big-M values as large."""
    codes: list[Code] = list(dataset.encoding.codes)
    train, validation = dataset.train.x.copy(), dataset.validation.x.copy()
    for j, code in enumerate(codes):
        if isinstance(code, NumberCode) and not code.knots:
            k = dataset.encoding.starts[j]
            mean, spread = float(train[:, k].mean()), float(train[:, k].std()) or 1.0
            codes[j] = replace(code, mean=mean, spread=spread)
            for x in (train, validation):
                x[:, k] = (x[:, k] - mean) / spread
    samples = Sample(train, dataset.train.y), Sample(validation, dataset.validation.y)
    return Dataset(Encoding(tuple(codes)), *samples)


def sample_problem(
    problem: SelectionProblem, rows: int = 30, validation_rows: int = 20, seed: int = 0
) -> SelectionProblem:
    """A small problem: a stratified sample of the rows, with the strongest attributes.

    It has the bilevel paper's own settings. C1 is the default for the sample's size, and each row
    counts once. The rules hold for the attributes that are kept. Pairs and monotone rules are left
    out.
    """
    whole, settings, kept = problem.dataset, problem.settings, _strongest(problem)
    columns = whole.encoding.columns(kept)

    def piece(part: Sample, size: int) -> Sample:
        taken = stratified_rows(part.y > 0, size, seed, FEWEST)
        return Sample(part.rows(taken).encoded[:, columns], part.y[taken])

    encoding = Encoding(tuple(whole.encoding.codes[j] for j in kept))
    dataset = Dataset(encoding, piece(whole.train, rows), piece(whole.validation, validation_rows))
    rules = Rules(
        costs=tuple(problem.rules.costs[j] for j in kept),
        required=tuple(k for k, j in enumerate(kept) if j in problem.rules.required),
        budget=problem.rules.budget,
        max_attributes=problem.rules.max_attributes,
    )
    printed = settings.replace(
        **printed_settings(settings),
        method="bilevel-kkt",
        c1=None,
        c2=None,
        scale="standard",
        require=tuple(dataset.names[k] for k in rules.required),
        shape="curves" if settings.shape == "pairs" else settings.shape,
        forbid=(),
        monotone={},
        costs={n: cost for n, cost in zip(dataset.names, rules.costs, strict=True) if cost != 1},
    )
    return SelectionProblem(
        _standardised(dataset) if settings.scale == "none" else dataset, printed, rules
    )

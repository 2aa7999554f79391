"""Why a customer scores high, and what is doubtful about their row, in plain words.

Each distinct sentence is made once, so a million rows need no Python loop. `Sentences` holds each
row's position among the distinct sentences, and those sentences.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.base.notices import Notice
from churnsift.core.base.wording import counted, listed
from churnsift.core.model.base import Model
from churnsift.core.model.bins import Bins
from churnsift.core.model.cells import Run
from churnsift.core.model.drift import Distribution
from churnsift.core.model.formula import Curve, Effect, Formula, Levels, Line
from churnsift.core.model.groups import Counts, Group
from churnsift.core.schema.display import Names, condition
from churnsift.core.table.values.numeric import UNSEEN, as_numbers, level_codes

REASONS = 3
SMALLEST = 1e-4  # fewer points than this are no reason
# The states of a value. An unfamiliar one is an unseen category, or a number far out of range.
USABLE, BLANK, UNFAMILIAR = range(3)

Sentences = tuple[Ints, pa.Array]  # each row's position among the distinct sentences, and those


def _number_sentences(
    name: str, term: Line | Curve, spread: Distribution, numbers: Floats
) -> Sentences:
    """Sentences such as "fee is high (80)" for these numbers. A blank's position is -1."""
    if term.is_dated:
        numbers = np.floor(numbers)
    else:
        size = abs(spread.median) or spread.high - spread.low or 1.0
        numbers = np.round(numbers, min(max(2, 2 - math.floor(math.log10(size))), 300)) + 0.0
    codes, values = pd.factorize(numbers)
    if term.kind == "date":
        texts = pa.array(values.astype(np.int32)).cast(pa.date32())
    else:
        texts = pa.array(values)
    # Between the third and the seventh decile a value is neither.
    below = np.cumsum(spread.shares[:-1]) / (sum(spread.shares[:-1]) or 1.0)
    edges = np.array([*spread.edges, np.inf])
    low, high = edges[np.minimum(np.searchsorted(below, [0.3, 0.7]), len(edges) - 1)]
    side = ((values <= low) & (values < spread.median)) + 2 * (values > max(high, spread.median))
    if spread.high - spread.low <= 1 and all(edge.is_integer() for edge in spread.edges):
        side[:] = 0  # two codes, such as 0 and 1, of which neither is high
    starts = pa.array([f"{name} is ", *(f"{name} is {word} (" for word in term.extremes)])
    ends = pa.array([term.unit, *[" days)"] * 2] if term.is_age else ["", ")", ")"])
    return codes, pc.binary_join_element_wise(
        starts.take(side), texts.cast(pa.string()), ends.take(side), ""
    )


def _sentences(
    term: Effect, spread: Distribution, bins: Bins | None, values: pd.Series, names: Names
) -> Sentences:
    """A sentence on each value of an attribute. The first sentence is for blanks."""
    name, blank = names(term.name), pa.array([f"{names(term.name)} is {term.blanks}"])
    if isinstance(term, Levels):
        codes = level_codes(values, {level: k for k, level in enumerate(term.levels)}, -1)
        clauses = [condition(name, names.value(term.name, level), names) for level in term.levels]
        return codes + 1, pa.concat_arrays([blank, pa.array(clauses, pa.string())])
    numbers = as_numbers(values)
    codes, texts = _number_sentences(name, term, spread, numbers)
    named: list[str] = []  # codes that stand for words
    for k, value in enumerate(bins.only if bins and bins.kind == "number" else ()):
        if bins and value is not None and (label := bins.label([k], names)) != bins.label([k]):
            codes[numbers == value] = len(texts) + len(named)
            named.append(condition(name, label, names))
    return codes + 1, pa.concat_arrays([blank, texts, pa.array(named, pa.string())])


def _cells(counts: Counts, attributes: Sequence[str], codes: Mapping[str, Ints]) -> Ints:
    """Each row's place in the tally of these attributes, or -1 if training had no such value."""
    shape, indices = [counts.bins[name].size for name in attributes], [codes[n] for n in attributes]
    cells = np.ravel_multi_index(indices, shape, mode="clip")
    return np.where(np.min(indices, axis=0) < 0, -1, cells)


def _is_contradicted(counts: Counts, attributes: Sequence[str], cells: Ints) -> Flags:
    """For each row, whether its bin had no more than average churn in the model's own table.

    The counts then contradict giving these attributes as a reason. `cells` comes from `_cells`.
    """
    if (tally := counts.tally(attributes)) is None:
        return np.zeros(len(cells), bool)
    customers, churners = np.array(tally.customers), np.array(tally.churners)
    is_safe = (customers > 0) & (churners <= counts.everyone.rate * customers)
    return np.append(is_safe, False)[cells]


def _groups(counts: Counts, attributes: Sequence[str], places: Ints, names: Names) -> Sentences:
    """For each row's cell, a sentence on how many of the model's own customers there left."""
    shape, tally = [counts.bins[name].size for name in attributes], counts.tally(attributes)
    (codes, cells), texts = pd.factorize(places), []
    for cell in cells:
        if cell < 0:
            texts.append("No customer in the model's table had this value")
            continue
        bins: dict[str, Run] = {
            name: (int(k),)
            for name, k in zip(attributes, np.unravel_index(cell, shape), strict=True)
        }
        if tally is None or not tally.customers[cell]:
            texts.append(f"{counts.title(bins, names)}: too few to count")
            continue
        group = Group(bins=bins, customers=tally.customers[cell], churners=tally.churners[cell])
        texts.append(f"{counts.title(bins, names)}: {counts.count(group)}{counts.against}")
    return codes, pa.array(texts, pa.string())


def _joined(first: Sentences, second: Sentences) -> Sentences:
    """Join each row's two sentences with " while "."""
    size = max(len(second[1]), 1)
    codes, both = pd.factorize(first[0] * size + second[0])
    return codes, pc.binary_join_element_wise(
        first[1].take(both // size), second[1].take(both % size), " while "
    )


def _largest(parts: Iterable[Floats], rows: int, least: float) -> NDArray[np.int16]:
    """For each row, the indices of the three `parts` with the most points, as an array (3, rows).

    Only points above `least` count, and -1 fills the remaining places.
    """
    which, sizes = np.full((REASONS, rows), -1, np.int16), np.full((REASONS, rows), least)
    for j, points in enumerate(parts):
        beats = points > sizes
        for place in reversed(range(REASONS)):
            np.copyto(which[place], j, where=beats[place])
            np.copyto(sizes[place], points, where=beats[place])
            if place:  # the one that it has passed moves down
                np.copyto(which[place], which[place - 1], where=beats[place - 1])
                np.copyto(sizes[place], sizes[place - 1], where=beats[place - 1])
    return which


def _pair_reasons(formula: Formula, frame: pd.DataFrame, points: Floats) -> Iterator[Floats]:
    """Yield, for each pair, the points by which it competes to be a row's reason.

    They are the pair's points, reduced by whatever its two attributes subtract on their own. They
    are 0 where that is small beside the attributes' own points.
    """
    by_name = {term.name: row for term, row in zip(formula.terms, points, strict=True)}
    for pair, together in zip(formula.pairs, formula.pair_points(frame), strict=True):
        first, second = (by_name[name] for name in pair.names)
        net = together + np.minimum(first, 0.0) + np.minimum(second, 0.0)
        yield np.where(net > 0.5 * np.maximum(first, second), net, 0.0)


def reasons(
    model: Model, counts: Counts | None, frame: pd.DataFrame, points: Floats, names: Names
) -> list[list[pd.api.extensions.ExtensionArray]]:
    """Sentences on the three attributes or pairs that raise each row's score most.

    The result's first list has three columns: each row's first, second and third reason. With
    `counts`, a second list says how many customers like that left in the model's table, and a
    reason that those counts contradict is skipped. `points` has a row for each term.
    """
    formula = model.formula
    terms, bins = {term.name: term for term in formula.terms}, counts.bins if counts else {}
    subjects = [*((name,) for name in terms), *(pair.names for pair in formula.pairs)]
    binned = {
        name: np.where(binning.contradict_labels(frame[name]), -1, binning.codes(frame[name]))
        for name, binning in bins.items()
    }
    parts: Iterable[Floats] = chain(points, _pair_reasons(formula, frame, points))
    if counts:
        parts = (
            np.where(_is_contradicted(counts, subject, _cells(counts, subject, binned)), 0.0, part)
            for subject, part in zip(subjects, parts, strict=True)
        )
    which = _largest(parts, len(frame), SMALLEST * (formula.spread or 1.0))
    chosen, texts = np.zeros((2, *which.shape), np.int32), [pa.array([""])]
    for j, subject in enumerate(subjects):
        places, where = np.nonzero(which == j)
        rows = frame[list(subject)].iloc[where]
        reason, *others = (
            _sentences(terms[n], model.spreads[n], bins.get(n), rows[n], names) for n in subject
        )
        for other in others:
            reason = _joined(reason, other)
        kinds = [reason]
        if counts:
            cells = _cells(counts, subject, {name: binned[name][where] for name in subject})
            kinds.append(_groups(counts, subject, cells, names))
        for part, (codes, sentences) in enumerate(kinds):
            chosen[part, places, where] = codes + sum(map(len, texts))
            texts.append(sentences)
    every = pa.concat_arrays([array.cast(pa.large_string()) for array in texts])
    wanted = chosen[: 2 if counts else 1]
    return [[pd.array(every.take(codes), dtype="str") for codes in part] for part in wanted]


def value_states(term: Effect, spread: Distribution, values: pd.Series) -> Ints:
    """Whether each value is USABLE, BLANK or UNFAMILIAR."""
    if isinstance(term, Levels):
        codes = level_codes(values, dict.fromkeys(term.levels, USABLE), BLANK)
        return np.where(codes == UNSEEN, UNFAMILIAR, codes)
    numbers, slack = as_numbers(values), (spread.high - spread.low) / 2
    far = (numbers < spread.low - slack) | (numbers > spread.high + slack)
    return np.isnan(numbers) * BLANK + far * UNFAMILIAR


def _treatment(term: Effect, state: int) -> tuple[str, str]:
    """What is the matter with a value, and how it is scored."""
    neutral = "scored as the average customer (0 points)"
    if state == BLANK and isinstance(term, Levels):
        return "blank", neutral if term.blank is None else "scored like the blanks in training"
    if state == BLANK:
        as_trained = "scored like the blanks in training, or as the median if there were few"
        is_filled = isinstance(term, Line) and not term.notation.codes
        return "blank", "scored as the training median" if is_filled else as_trained
    if isinstance(term, Levels):
        return "an unseen value", neutral
    how = "scored by extending the line" if isinstance(term, Line) else "scored as the curve's end"
    return "far outside the training range", how


def flags(
    terms: Sequence[Effect], spreads: Mapping[str, Distribution], frame: pd.DataFrame
) -> tuple[pd.api.extensions.ExtensionArray, list[Notice]]:
    """Each row's flags on its doubtful values, and a notice for each kind of flag."""
    codes, texts, notices = np.zeros(len(frame), np.int64), [""], []
    for term in terms:
        states = value_states(term, spreads[term.name], frame[term.name])
        where, by_state = np.flatnonzero(states), [""]
        for state in (BLANK, UNFAMILIAR):
            what, how = _treatment(term, state)
            by_state.append(f"{term.name} is {what}, {how}")
            if len(rows := where[states[where] == state]):
                values = frame[term.name].iloc[rows]
                unseen = state == UNFAMILIAR and isinstance(term, Levels)
                which = f" ({listed(values.unique(), 3)})" if unseen else ""
                text = f"'{term.name}' is {what}{which} in {counted(len(rows), 'row')}: {how}."
                notices.append(Notice("doubtful-values", text, column=term.name))
        fresh, pairs = pd.factorize(codes[where] * 3 + states[where])
        codes[where] = fresh + len(texts)
        texts += ["; ".join(filter(None, (texts[pair // 3], by_state[pair % 3]))) for pair in pairs]
    return pd.array(pa.array(texts, pa.large_string()).take(codes), dtype="str"), notices

"""One customer's score, taken apart, and what it would be with other values."""

from collections.abc import Mapping

import pandas as pd

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import counted, shown
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.display import REAL, Names
from churnsift.core.table.values.numeric import as_numbers

MOST_PAIRS = 3  # named in a breakdown; the others are summed


def find_customer(scored: RiskScores, identifier: str) -> int:
    """The first row with this identifier. Case is ignored only if nothing matches exactly."""
    identifiers, wanted = scored.identifiers.astype("str"), identifier.strip()
    matches = identifiers == wanted
    if not matches.any() and not (matches := identifiers.str.lower() == wanted.lower()).any():
        raise OptionError(
            f"No customer has {scored.identifiers.name} '{wanted}'. Copy one from the call list."
        )
    return int(matches.argmax())


def what_if(scored: RiskScores, row: int, changes: Mapping[str, object]) -> RiskScores:
    """Score one customer with some values changed. A value of None is a blank."""
    columns = {}
    for term in scored.model.formula.terms:
        value = changes.get(term.name, scored.frame[term.name].iloc[row])
        kind = {"number": "float64", "date": "datetime64[us]", "category": "str"}[term.kind]
        columns[term.name] = pd.Series([value], dtype=kind)
    return RiskScores(scored.model, pd.DataFrame(columns))


def breakdown(customer: RiskScores, names: Names = REAL) -> pd.DataFrame:
    """One customer's score taken apart, as a table of `attribute`, `value` and `points`.

    It has a row for each term, and then rows for the pairs. With the intercept, the points add up
    to the score.
    """
    rows, formula = [], customer.model.formula
    for term, points in zip(formula.terms, customer.points[:, 0], strict=True):
        values = customer.frame[term.name]
        if values.isna().iloc[0]:
            value = "blank"
        elif term.kind == "category":
            value = names.value(term.name, str(values.iloc[0]))
        else:
            value = shown(as_numbers(values)[0], term.kind) + term.unit
            value = names.value(term.name, value)
        rows.append((names(term.name), value, points))
    together = zip(formula.pairs, formula.pair_points(customer.frame), strict=True)
    pairs = sorted(
        ((" × ".join(map(names, pair.names)), "", added[0]) for pair, added in together),
        key=lambda row: -abs(row[2]),
    )
    rows += pairs[:MOST_PAIRS]
    if rest := pairs[MOST_PAIRS:]:
        rows.append((counted(len(rest), "other pair"), "", sum(row[2] for row in rest)))
    return pd.DataFrame(rows, columns=["attribute", "value", "points"])

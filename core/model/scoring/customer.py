"""One customer's score, taken apart, and what it would be with other values."""

from collections.abc import Mapping

import pandas as pd

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import counted, shown
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.schema.display import REAL, Names
from churnsift.core.table.values.numeric import as_numbers

MOST_PAIRS = 3  # that a breakdown names


def find_customer(scored: RiskScores, identifier: str) -> int:
    """The first row with this identifier, as typed and then whatever its case."""
    known, wanted = scored.identifiers.astype("str"), identifier.strip()
    found = known == wanted
    if not found.any() and not (found := known.str.lower() == wanted.lower()).any():
        raise OptionError(
            f"No customer has {scored.identifiers.name} '{wanted}'. Copy one from the call list."
        )
    return int(found.argmax())


def what_if(scored: RiskScores, row: int, changes: Mapping[str, object]) -> RiskScores:
    """That customer alone, with these values changed. None is a blank."""
    columns = {}
    for term in scored.model.formula.terms:
        value = changes.get(term.name, scored.frame[term.name].iloc[row])
        kind = {"number": "float64", "date": "datetime64[us]", "category": "str"}[term.kind]
        columns[term.name] = pd.Series([value], dtype=kind)
    return RiskScores(scored.model, pd.DataFrame(columns))


def breakdown(customer: RiskScores, names: Names = REAL) -> pd.DataFrame:
    """Each `attribute`'s `value` and `points`, then pairs'. The intercept makes up the score."""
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
        ((" × ".join(map(names, p.names)), "", own[0]) for p, own in together),
        key=lambda row: -abs(row[2]),
    )
    rows += pairs[:MOST_PAIRS]
    if rest := pairs[MOST_PAIRS:]:
        rows.append((counted(len(rest), "other pair"), "", sum(row[2] for row in rest)))
    return pd.DataFrame(rows, columns=["attribute", "value", "points"])

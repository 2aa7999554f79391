"""The coarse columns of an attribute, whose products with another's are a pair's columns.

The *fine* columns are those of its ordinary encoding as a curve or a category. The *coarse* ones
have fewer knots or levels. They are weighted sums of the fine ones, so a model with pairs scores
the same matrix as one with curves.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnsift.core.features.basis import Bases, Basis
from churnsift.core.features.encoding import CategoryCode, Code, NumberCode

COARSE_RAMPS, COARSE_LEVELS = 6, 6


def coarse_knots(code: NumberCode) -> tuple[float, ...]:
    """The knots that a number uses in pairs.

    These are its `bends` if any were fitted to the label. Otherwise they are its curve's knots,
    thinned evenly if there are many.
    """
    if code.bends:
        return code.bends
    ramps = len(code.knots) - 1
    wanted = ramps if ramps <= COARSE_RAMPS else COARSE_RAMPS - 1
    return tuple(code.knots[k] for k in np.linspace(0, ramps, wanted + 1).round().astype(int))


def _ramps(code: NumberCode) -> Basis:
    return Basis(code.lines, np.ones(len(code.labels)), code.flags_blanks)


def _levels(count: int) -> Basis:
    """The basis of a category with `count` columns. Line 0 is for a level without a column."""
    return Basis(np.eye(count + 1)[:, 1:], np.arange(1.0, count + 1), False)


def bases_of(code: Code) -> Bases:
    """An attribute's fine and coarse bases. A number must be encoded as a curve."""
    if isinstance(code, CategoryCode):
        width = len(code.labels)
        commonest = np.argsort(np.negative(code.shares[-width:]), kind="stable")[:COARSE_LEVELS]
        return Bases(_levels(width), _levels(len(commonest)), np.eye(width)[:, np.sort(commonest)])
    if not code.knots:  # the kernels check no index
        raise ValueError("Pairs need a table that is encoded for curves.")
    coarse = replace(code, knots=coarse_knots(code))
    at_knots = np.empty((len(code.knots), len(coarse.labels)))
    coarse.write(pd.Series(code.knots), at_knots)
    mix = np.vstack([np.diff(at_knots, axis=0), np.eye(len(coarse.labels))[-1:]])
    return Bases(_ramps(code), _ramps(coarse), mix[: len(code.labels)])

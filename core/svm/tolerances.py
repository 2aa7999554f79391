"""The tolerances of the solvers and the searches. Gaps and ties are relative to the objective."""

# The duality gap that a finished fit aims for. It is far below CERTAIN because the last rounds are
# cheap, and they put rows that belong on the margin on it.
FINISHED = 1e-12
# A bound this close to a value settles it.
CERTAIN = 2e-9
# Objectives this close are tied.
TIE = 1e-7
# Scores this close are equal: to each other, to zero, or to the margin.
SCORE = 1e-7
# Validation scores, which run from 0 to 1, are compared at this many decimals.
LEADER_DECIMALS = 12

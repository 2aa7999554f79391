"""What is predicted: churn, a number, or an offer's uplift. This is the registry of target types.

Any module may import this one and `base`. The core imports no type's folder, and never asks which
type it has: it calls the type's parts, or asks whether the type offers a feature.
"""

from churnsift.core.targets.churn import CHURN
from churnsift.core.targets.number import NUMBER
from churnsift.core.targets.uplift import UPLIFT

TARGET_TYPES = {kind.task: kind for kind in (CHURN, NUMBER, UPLIFT)}

"""A search's state as bytes, so that another process can continue it.

They are a NumPy archive without pickles: a JSON header with the best sets, and each goal's open
nodes. It holds no customer rows, only a digest of them.
"""

import hashlib
import io
import json
import operator
import zipfile
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from churnsift.core.base import cancellation
from churnsift.core.base.errors import FileError, InputError
from churnsift.core.base.record import Record
from churnsift.core.base.stored import Format
from churnsift.core.schema import limits
from churnsift.core.selection.kernels.nodes import FREE, IN, OUT
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.search.engine import Goal, Search
from churnsift.core.selection.search.open_nodes import Nodes, Queue
from churnsift.core.settings import Settings

FORMAT = Format("checkpoint", 1)
CELLS_AT_ONCE = 10_000_000
_digests: WeakKeyDictionary[SelectionProblem, str] = WeakKeyDictionary()

# A checkpoint's identity holds every setting but these, so a new setting is in it unless listed.
MAY_CHANGE = {"c2", "time_limit", "exact_count", "price"}  # they may change between runs
IN_THE_DATA = {"shape", "scale", "max_levels", "folds", "seed"}  # the digest covers them
IN_THE_RULES, IN_THE_AIM = {"require", "forbid", "costs", "budget"}, {"metric", "rule"}
LABELS = {"c1": "C1", "class_weight": "class weight", "max_attributes": "cap on attributes"}
LABELS["monotone"] = "rule on rising and falling"


def _settings(settings: Settings) -> dict[str, Any]:
    """The settings that are part of a checkpoint's identity, by the names that messages use."""
    left_out = MAY_CHANGE | IN_THE_DATA | IN_THE_RULES | IN_THE_AIM
    values = settings.model_dump(mode="json", exclude=left_out)
    values["choice of pairs"] = settings.shape == "pairs"  # they have the matrix of curves
    return {LABELS.get(name, name): value for name, value in values.items()}


def data_digest(problem: SelectionProblem) -> str:
    """A hash of a problem's training and validation rows, by which stored work recognises them."""
    if problem in _digests:
        return _digests[problem]
    digest = hashlib.sha256(json.dumps(problem.dataset.names).encode())
    for dataset in (problem.dataset, *problem.folds):
        for part in (dataset.train, dataset.validation):
            # Single precision, so that another machine's last bits do not count as other data.
            step = 1 + CELLS_AT_ONCE // part.encoded.shape[1]
            for start in range(0, len(part.y), step):
                cancellation.check()
                digest.update(part.encoded[start : start + step, :].astype("<f4").tobytes())
            digest.update(part.y.astype("<f4").tobytes())
            digest.update(b"" if part.w is None else part.w.astype("<f4").tobytes())
    return _digests.setdefault(problem, digest.hexdigest())


def _identity(problem: SelectionProblem) -> dict[str, Any]:
    """Everything that the open nodes and the best sets depend on."""
    settings, rules = problem.settings, problem.rules
    priced = [settings.price] if problem.fees.any() else []
    return _settings(settings.model_copy(update={"c1": problem.svm.c1})) | {
        "aim": [settings.metric, settings.rule, *priced] if settings.method == "bilevel" else None,
        "table, split or preparation": data_digest(problem),
        # Last, since the rules go by position, and so differ whenever the attributes do.
        "set of rules": [*map(list, (rules.costs, rules.required, rules.forbidden)), rules.budget],
    }


def _open(content: bytes) -> Any:
    """Open the archive, unless it would unpack to far more than its size."""
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        if sum(part.file_size for part in parts.infolist()) > limits.max_unpacked_size(
            len(content)
        ):
            raise ValueError
    return np.load(io.BytesIO(content), allow_pickle=False)


class Choice(Record):
    """The settings that were chosen for the user, so that a continued search need not ask again."""

    cap: int | None  # the user's cap on attributes, under which they were chosen
    settings: dict[str, Any]
    sentence: str
    is_whole: bool = True  # or else a stop or the time limit cut it short


def choice_in(content: bytes) -> Choice | None:
    """The `Choice` in a checkpoint, or None. `Checkpoint.load` reports a damaged file."""
    with suppress(Exception), _open(content) as archive:
        return Choice.model_validate(json.loads(archive["header"].tobytes())["choice"])
    return None


class Checkpoint:
    """Saves a search, and restores it from a checkpoint of the same data and settings."""

    def __init__(
        self, problem: SelectionProblem, search: Search[Any], choice: Choice | None = None
    ) -> None:
        self.search, self.identity, self.choice = search, _identity(problem), choice
        self._defaults = _settings(type(problem.settings)())  # for settings newer than the file

    def dump(self) -> bytes:
        """The search's present state. It may be running."""
        search = self.search
        with search.lock:
            best, trees = search.snapshot()
            header = {
                "format": FORMAT.name,
                "version": FORMAT.version,
                "identity": self.identity,
                "found": list(best.found.items()),
                "goals": list(trees),
                "fits": search.fits,
                "seconds": search.seconds,
                **({"choice": self.choice.model_dump()} if self.choice else {}),
            }
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        for k, nodes in enumerate(trees.values()):
            arrays[f"marks{k}"], arrays[f"data{k}"] = nodes
        content = io.BytesIO()
        np.savez(content, **arrays)
        return content.getvalue()

    def load(self, content: bytes, name: str) -> None:
        """Continue from `content`. If it does not fit, the search is left as it is."""
        try:
            with _open(content) as archive:
                header = FORMAT.parse(archive["header"].tobytes(), f"'{name}'")
                self._check(header, name)
                trees = {
                    Goal(*goal): Nodes(archive[f"marks{k}"], archive[f"data{k}"])
                    for k, goal in enumerate(header["goals"])
                }
            self._adopt(header, trees)
        except InputError:
            raise
        except Exception:  # damage shows as a zip, JSON, key, type or shape error
            raise FileError(
                f"'{name}' is not a checkpoint, or is damaged. Name another file.", "checkpoint"
            ) from None

    def _check(self, header: dict[str, Any], file: str) -> None:
        """Raise if the checkpoint was made with other data or settings."""
        stored = self._defaults | header["identity"]
        for name in self.identity | stored:
            if stored[name] != self.identity.get(name):
                raise FileError(
                    f"The checkpoint '{file}' was made with a different {name}. Use the same "
                    "data and settings, or name another file.",
                    "checkpoint",
                )

    def _adopt(self, header: dict[str, Any], trees: dict[Goal, Nodes]) -> None:
        """Validate the stored state, and give it to the search.

        The kernels check no index, so nothing may pass that a search could not have made.
        """
        search, rules = self.search, self.search.rules
        for goal, (marks, values) in trees.items():
            if not 0 <= goal.low <= goal.high <= rules.capacity:
                raise ValueError
            root = search.root(goal)
            for expected, stored in ((root.marks, marks), (root.values, values)):
                if stored.dtype != expected.dtype or stored.shape != (len(marks), expected.size):
                    raise ValueError
            is_branched = (root.marks == FREE) & np.isin(marks, (OUT, IN))
            if not ((marks == root.marks) | is_branched).all():
                raise ValueError
        set_values = {tuple(map(operator.index, s)): float(value) for s, value in header["found"]}
        if not all({*s} <= {*rules.allowed} and rules.allows(s) for s in set_values):
            raise ValueError
        search.fits, search.seconds = int(header["fits"]), float(header["seconds"])
        search.best = search.best.adding(set_values)
        search.queues = {goal: Queue(nodes) for goal, nodes in trees.items()}
        search.prepared = bool(trees)

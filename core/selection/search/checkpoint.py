"""A search's state in a file, so that another process can continue it.

The file is a NumPy archive without pickles: a JSON header with the best sets, and each goal's open
nodes. It holds no customer rows, only a digest of them.
"""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from churnsift.core.base.errors import FileError, InputError
from churnsift.core.base.files import write_atomically
from churnsift.core.selection.search.engine import Goal, Search
from churnsift.core.selection.search.open_nodes import Nodes, Queue
from churnsift.core.selection.task import Task
from churnsift.core.settings import Settings

FORMAT, VERSION = "churnsift-checkpoint", 1

# A checkpoint's identity holds every setting but these, so a new setting is in it unless listed.
FREE = {"c2", "time_limit"}  # they may change between runs
IN_THE_DATA = {"shape", "scale", "max_levels", "folds", "seed"}  # the digest covers them
IN_THE_RULES, IN_THE_AIM = {"require", "forbid", "costs", "budget"}, {"metric", "rule"}
LABELS = {"c1": "C1", "class_weight": "class weight", "max_attributes": "cap on attributes"}


def _settings(settings: Settings) -> dict[str, Any]:
    values = settings.model_dump(
        mode="json", exclude=FREE | IN_THE_DATA | IN_THE_RULES | IN_THE_AIM
    )
    return {LABELS.get(name, name): value for name, value in values.items()}


def _identity(task: Task) -> dict[str, Any]:
    """Everything that the open nodes and the best sets depend on."""
    digest = hashlib.sha256(json.dumps(task.dataset.names).encode())
    for dataset in (task.dataset, *task.folds):
        for part in (dataset.train, dataset.validation):
            # Single precision, so that another machine's last bits do not count as other data.
            digest.update(part.x.astype("<f4").tobytes() + part.y.astype("<f4").tobytes())
    settings, rules = task.settings, task.rules
    return _settings(settings.model_copy(update={"c1": task.svm.c1})) | {
        "set of rules": [*map(list, (rules.costs, rules.required, rules.forbidden)), rules.budget],
        "aim": [settings.metric, settings.rule] if settings.method == "bilevel" else None,
        "table, split or preparation": digest.hexdigest(),
    }


class Checkpoint:
    def __init__(self, path: Path, task: Task, search: Search[Any]) -> None:
        self.path, self.search, self.identity = path, search, _identity(task)
        self._defaults = _settings(type(task.settings)())  # for settings newer than the file

    def save(self) -> None:
        search = self.search
        with search.lock:
            trees = {goal: queue.open_nodes() for goal, queue in search.queues.items()}
            header = {
                "format": FORMAT,
                "version": VERSION,
                "identity": self.identity,
                "found": list(search.best.found.items()),
                "goals": list(trees),
                "fits": search.fits,
                "seconds": search.seconds,
            }
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        for k, nodes in enumerate(trees.values()):
            arrays[f"marks{k}"], arrays[f"data{k}"] = nodes
        np.savez(content := io.BytesIO(), **arrays)
        write_atomically(self.path, content.getvalue())

    def restore(self) -> None:
        """Continue from the file if there is one. A file that does not fit is left as it is."""
        if not self.path.exists():
            return
        try:
            with np.load(self.path, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                self._check(header)
                trees = {
                    Goal(*goal): Nodes(archive[f"marks{k}"], archive[f"data{k}"])
                    for k, goal in enumerate(header["goals"])
                }
            self._adopt(header, trees)
        except InputError:
            raise
        except Exception:  # damage shows as a zip, JSON, key, type or shape error
            raise FileError(
                f"'{self.path}' is not a checkpoint, or is damaged. Name another file.",
                "checkpoint",
            ) from None

    def _check(self, header: dict[str, Any]) -> None:
        if header["format"] != FORMAT:
            raise ValueError
        if header["version"] > VERSION:
            raise FileError(f"'{self.path}' is from a newer churnsift. Upgrade to continue it.")
        theirs = self._defaults | header["identity"]
        for name in self.identity | theirs:
            if theirs[name] != self.identity.get(name):
                raise FileError(
                    f"The checkpoint '{self.path}' was made with a different {name}. Use the same "
                    "data and settings, or name another file.",
                    "checkpoint",
                )

    def _adopt(self, header: dict[str, Any], trees: dict[Goal, Nodes]) -> None:
        search = self.search
        for goal, nodes in trees.items():
            root = search.root(goal)
            for mine, theirs in ((root.marks, nodes.marks), (root.data, nodes.data)):
                if (mine.dtype, mine.shape[1:]) != (theirs.dtype, theirs.shape[1:]):
                    raise ValueError
        search.best = search.best.adding({tuple(s): value for s, value in header["found"]})
        search.queues = {goal: Queue(nodes) for goal, nodes in trees.items()}
        search.fits, search.seconds = header["fits"], header["seconds"]
        search.prepared = bool(trees)

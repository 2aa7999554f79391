"""Studies kept for a slider: going back to earlier settings brings their search back."""

import threading
from collections.abc import Iterator

from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.table import Table

CACHE_BYTES = 300_000_000
MOST = 30


def _search_settings(settings: Settings) -> Settings:
    """The settings to search with: `settings` without those that need no search of their own.

    One search answers every C2. Unless there are costs, it also answers every cap of LP-SVM, and
    every price of the bilevel selector. So those settings are reset, as are the bilevel options
    that LP-SVM ignores, and moving their sliders reuses the study.
    """
    if settings.method != "lp-svm":
        return settings.replace(c2=None, price=settings.price if settings.costs else 0.0)
    # With equal costs a cap is a point on the path. Otherwise it changes the whole path.
    cap = settings.max_attributes if settings.costs else None
    return settings.replace(c2=None, max_attributes=cap, rule="sign", folds=1, price=0.0)


def key_of(settings: Settings) -> str:
    """A key that is equal for all the settings that one search answers."""
    rules = {"require": sorted(settings.require), "forbid": sorted(settings.forbid)}
    named = {name: dict(sorted(getattr(settings, name).items())) for name in ("costs", "monotone")}
    return _search_settings(settings).replace(time_limit=1, **named, **rules).model_dump_json()


class RecentStudies:
    """Live studies of one table, as many as fit in memory. The least recently used goes first."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._studies: dict[str, Study] = {}  # replaced, never changed: pages read it meanwhile
        self._lock = threading.Lock()

    def find(self, key: str) -> Study | None:
        """The study under this key from `key_of`, if it has a result."""
        study = self._studies.get(key)
        return study if study and study.ready else None

    def __iter__(self) -> Iterator[Study]:
        """Iterate over the studies, the least recently used first."""
        return iter(self._studies.values())

    def keep_only(self, settings: Settings) -> None:
        """Free memory by dropping every study but the one for these settings."""
        wanted = key_of(settings)
        with self._lock:
            self._studies = {key: study for key, study in self._studies.items() if key == wanted}

    def room(self) -> int:
        """How many studies fit in memory, beside the one in use.

        One takes about four times its matrix for each fold, and twice that with pairs.
        """
        sizes = (
            (8 if study.settings.shape == "pairs" else 4)
            * study.settings.folds
            * study.dataset.train.encoded.nbytes
            for study in self._studies.values()
            if study.dataset
        )
        return min(MOST, CACHE_BYTES // max(sizes, default=1))

    def open(self, settings: Settings, in_background: bool = False) -> Study:
        """The study for these settings, new if need be. Others are dropped to make room.

        A study that is opened `in_background` never displaces the most recently used one. If there
        is no room for both, it is not kept.
        """
        key, preparation = key_of(settings), settings.preparation
        with self._lock:
            others = [entry for entry in self._studies.items() if entry[0] != key]
            if (study := self._studies.get(key)) and in_background:
                return study
            if study is None:
                alike = (s for _, s in others if s.settings.preparation == preparation)
                dataset = next((other.dataset for other in alike if other.dataset), None)
                study = Study(self.table, _search_settings(settings), live=True, dataset=dataset)
            others.insert(-1 if in_background else len(others), (key, study))
            # A bilevel search is too expensive to lose to one mistaken setting.
            room = max(self.room(), 1 if settings.method == "bilevel" else 0)
            self._studies = dict(others[-1 - room :])
            return study

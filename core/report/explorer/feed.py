"""The slices of an explorer, numbered so that a browser fetches only those that it lacks."""

import threading
from collections.abc import Hashable
from typing import Any

Json = dict[str, Any]


class Feed:
    """Slices by key, each with the `version` at which it last changed."""

    def __init__(self) -> None:
        self.version = 0
        self._slices: dict[Hashable, tuple[int, Json]] = {}
        self._lock = threading.Lock()

    def put(self, key: Hashable, **fields: Any) -> None:
        """Add a slice, or change some of its fields."""
        with self._lock:
            if (content := (before := self.get(key)) | fields) != before:
                self.version += 1
                self._slices[key] = self.version, content

    def get(self, key: Hashable) -> Json:
        """The slice under a key, which is empty if there is none."""
        return self._slices.get(key, (0, {}))[1]

    def since(self, version: int) -> Json:
        """The present `version`, with the `slices` that have changed after the given one."""
        with self._lock:
            slices = [content for changed, content in self._slices.values() if changed > version]
            return {"version": self.version, "slices": slices}

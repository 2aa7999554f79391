"""A change to the table that is yet to be tried, or that was refused."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from churnsift.core.base.errors import InputError
from churnsift.core.base.notices import Option
from churnsift.core.session.uploads import Upload


@dataclass(eq=False)
class PendingUpload:
    """Each change to the table is proposed first, so that a refused one costs the user nothing."""

    accepted: Upload | None = None  # the loaded table's, which changes start from
    proposed: Upload | None = None
    refused: tuple[Upload, InputError] | None = None

    @property
    def latest(self) -> Upload | None:
        """The upload that a further change builds on: the proposed one, or else the loaded."""
        return self.proposed or self.accepted

    def propose(self, upload: Upload) -> None:
        """Ask for this upload to be loaded before the page is next drawn."""
        self.proposed = upload

    def amend(self, **options: Any) -> None:
        """Propose other options for the table, on top of any that are waiting."""
        if upload := self.latest:
            self.proposed = upload.replace(**options)

    def apply(self, remedy: Option) -> None:
        """Propose a notice's remedy, on top of any changes that are waiting."""
        if upload := self.latest:
            self.proposed = upload.applying(remedy)

    def attempt(self, load: Callable[[Upload], None]) -> InputError | None:
        """Pass the proposed upload to `load`. If that refuses it, record and return the error."""
        upload, self.proposed = self.proposed, None
        if upload:
            try:
                load(upload)
            except InputError as error:
                self.refused = upload, error.with_traceback(None)
                return error
        return None

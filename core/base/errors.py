"""The errors that are the user's to mend. Each class has a code."""

from collections.abc import Mapping

from churnsift.core.base.notices import Notice, Option, as_keyword


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""

    code = "bad-input"
    numbers: tuple[str, ...] = ()  # columns to predict, where no churn label was found

    def __init__(self, text: str = "", *remedies: str | Option) -> None:
        super().__init__(text)
        self.notice = Notice(self.code, text, *remedies)

    def __str__(self) -> str:
        return self.notice.worded(as_keyword)


class OptionError(InputError):
    code = "bad-option"


class FileError(InputError):
    code = "bad-file"  # it cannot be read or written


class TableError(InputError):
    code = "bad-table"  # it was read, and cannot be used


class SizeError(InputError):
    code = "too-large"


class StoppedError(InputError):
    code = "stopped"


class Question(InputError):
    """The input is ambiguous: setting `option` to one of `choices` settles it.

    `answers` has each way to settle it under the words for a button, the likeliest first. They are
    the choices, unless they are given.
    """

    code = "ambiguous"

    def __init__(
        self,
        text: str,
        option: str | Option = "",
        choices: tuple[str, ...] = (),
        *others: str | Option,
        answers: Mapping[str, Option] | None = None,
    ) -> None:
        super().__init__(text, option, *others)
        self.option, self.choices = self.notice.remedies[0].name, choices
        self.answers = answers or {choice: Option(self.option, choice) for choice in choices}

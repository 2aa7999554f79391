"""The errors that the user can correct. Each class has a notice code."""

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
    """An option is unknown, or has a value that cannot be used."""

    code = "bad-option"


class FileError(InputError):
    """A file or a database cannot be read or written."""

    code = "bad-file"


class TableError(InputError):
    """The table was read, but its content cannot be used."""

    code = "bad-table"


class SizeError(InputError):
    """The input passes a size limit, or does not fit in memory."""

    code = "too-large"


class StoppedError(InputError):
    """The work was stopped before it had a result."""

    code = "stopped"


class Question(InputError):
    """The input is ambiguous: setting `option` to one of `choices` settles it.

    `answers` maps a button's label to the option that it applies, the likeliest first. By default
    there is one for each choice.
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

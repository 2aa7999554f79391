"""The errors that are the user's to mend."""


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown as it stands."""


class Question(InputError):
    """The input is ambiguous: setting `option` to one of `choices` settles it.

    `column` is set when the option is given column by column.
    """

    def __init__(
        self, message: str, option: str = "", choices: tuple[str, ...] = (), column: str = ""
    ) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices
        self.column = column

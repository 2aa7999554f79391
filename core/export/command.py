"""The command that makes a model again."""

import shlex

from pydantic import BaseModel

from churnsift.core.base.notices import Option, as_flag
from churnsift.core.model.final import FinalModel


def _options(values: BaseModel, always: set[str], never: set[str]) -> list[str]:
    given = values.model_dump(exclude_defaults=True, exclude=never)
    given = values.model_dump(include=always, exclude_none=True) | given
    return [as_flag(Option(name, value)) for name, value in given.items()]


def command(model: FinalModel) -> list[str]:
    """Its pieces, quoted for a shell. Guesses and the main defaults are spelt out."""
    origin, label = model.origin, model.origin.target.options
    table = _options(model.table_options.model_copy(update=label), {"seed"}, set())
    always = {"method", "class_weight", "scale", "loss", "shape", "metric"}
    settings = _options(model.settings, always, {"seed"})
    return [shlex.join(["churnsift", "fit", origin.name]), *table, *settings]

"""The command that makes a model again."""

import shlex
from typing import Any

from pydantic import BaseModel

from churnsift.core.base.notices import Option, as_flag
from churnsift.core.model.base import Model
from churnsift.core.records.files import without_sheet


def _options(values: BaseModel, always: set[str], never: set[str]) -> list[str]:
    """Flags for the options that differ from their defaults, and for those in `always`."""
    given = values.model_dump(exclude_defaults=True, exclude=never)
    given = values.model_dump(include=always, exclude_none=True) | given
    return [as_flag(Option(name, value)) for name, value in given.items()]


def command(model: Model) -> list[str]:
    """The pieces of the `fit` command that reproduces a model, quoted for a shell. Guesses and the
    main defaults are spelt out."""
    origin, label = model.origin, model.origin.target.options
    table = _options(model.table_options.model_copy(update=label), {"seed"}, set())
    kind = model.target_type
    always = {"method", "class_weight", "scale", "loss", "shape", "metric", "epsilon"}
    never = {"seed", "task", *kind.fixed_settings, *kind.unused_options}
    settings = _options(model.settings, always - never, never)
    return [shlex.join(["churnsift", "fit", origin.name]), *table, *settings]


def build_command(model: Model) -> list[str]:
    """The pieces of the `build` command for the model's table. Empty if it was not built."""
    if (recipe := model.origin.recipe) is None:
        return []
    parts = [*recipe.parts, *recipe.unused]
    keys = {
        key: tuple(dict.fromkeys(filter(None, (getattr(part, key) for part in parts))))
        for key in ("customer", "date", "left")
    }
    options: dict[str, Any] = keys | {"horizon": recipe.horizon, "window": recipe.windows}
    options |= recipe.asked | recipe.reading | {"out": model.origin.name}
    files = {
        without_sheet(file): part.role for part in parts for file in (part.file, *part.more_files)
    }
    flags = [Option(role, file) for file, role in files.items()]
    flags += [Option(k, tuple(v) if isinstance(v, list) else v) for k, v in options.items() if v]
    return ["churnsift build", *map(as_flag, flags)]

"""The command that makes a model again."""

import shlex

from pydantic import BaseModel

from churnsift.core.model.saved import SavedModel

_FLAGS = {"kinds": "kind", "costs": "cost"}


def _options(values: BaseModel, always: set[str], never: set[str]) -> list[str]:
    given = values.model_dump(exclude_defaults=True, exclude=never)
    words = []
    for name, value in (values.model_dump(include=always, exclude_none=True) | given).items():
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        if isinstance(value, dict):
            value = tuple(f"{key}={item}" for key, item in value.items())
        for item in value if isinstance(value, tuple) else [value]:
            words.append(shlex.join([flag] if item is True else [flag, str(item)]))
    return words


def command(model: SavedModel) -> list[str]:
    """Its pieces, quoted for a shell. Guesses and the main defaults are spelt out."""
    origin = model.origin
    label = {"target": origin.target, "positive": origin.positive}
    table = _options(model.table_options.model_copy(update=label), {"seed"}, set())
    always = {"method", "class_weight", "scale", "loss", "shape", "metric"}
    settings = _options(model.settings, always, {"seed"})
    return [shlex.join(["churnsift", "fit", origin.name]), *table, *settings]

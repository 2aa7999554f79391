"""The base of the user's options. Each is declared once, for the command and for Python."""

import difflib
import inspect
from collections.abc import Callable
from types import UnionType
from typing import Any, ClassVar, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import listed

_Public = TypeVar("_Public")
Keywords = dict[str, Any]  # values by name, all of which JSON can hold


def option(default: Any, description: str, **limits: Any) -> Any:
    """Declare an option's field, with its default, its help text and pydantic's constraints."""
    return Field(default, description=description, **limits)


def plain_type(annotation: Any) -> Any:
    """An annotation's type without `| None`, and as a bare list or dict if it is a collection."""
    if get_origin(annotation) in (Union, UnionType):
        return plain_type(get_args(annotation)[0])
    return {tuple: list, dict: dict}.get(get_origin(annotation), annotation)


class Options(BaseModel):
    """An immutable, validated set of options."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )
    wanted: ClassVar[dict[str, str]] = {}  # what a field accepts, if pydantic's message is poor

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Validate `values`, or raise OptionError. A single string stands for a list of one."""
        for name, value in values.items():
            field = cls.model_fields.get(name)
            if field and field.default == () and isinstance(value, str):
                values[name] = (value,)
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            if isinstance(cause := fault.get("ctx", {}).get("error"), OptionError):
                raise cause from None
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                near = listed(difflib.get_close_matches(name, cls.model_fields))
                hint = f"Did you mean {near}?" if near else "Check its spelling."
                raise OptionError(f"There is no option '{name}'. {hint}") from None
            shown = name.upper() if name in ("c1", "c2") else name.replace("_", " ").capitalize()
            remedy = f"Give {cls.wanted[name]}" if name in cls.wanted else fault["msg"]
            given = fault["input"]
            given = given[0] if isinstance(given, tuple | list) and len(given) == 1 else given
            raise OptionError(f"{shown} cannot be {given!r}. {remedy}.", name) from None

    @classmethod
    def among(cls, values: Keywords) -> Self:
        """These options, `checked`, from keywords that may hold other options too."""
        return cls.checked(**{name: values[name] for name in values.keys() & cls.model_fields})

    @property
    def keywords(self) -> Keywords:
        """The options that are not at their default, as a file stores them."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def replace(self, **changes: Any) -> Self:
        """A validated copy with these changes."""
        return self.checked(**{**dict(self), **changes})


def documented(options: type[Options], *without: str) -> Callable[[_Public], _Public]:
    """A decorator that replaces `{options}` in a docstring by a NumPy-style list of the options.

    The options named in `without` are left out.
    """
    lines = []
    for name, field in options.model_fields.items():
        kind = plain_type(field.annotation)
        kind = f"{{{', '.join(map(repr, get_args(kind)))}}}" if get_args(kind) else kind.__name__
        default = "optional" if field.default in (None, (), {}) else f"default={field.default!r}"
        if name not in without:
            lines.append(f"{name} : {kind}, {default}\n    {field.description}")

    def fill(public: _Public) -> _Public:
        text = inspect.cleandoc(public.__doc__ or "")
        public.__doc__ = text.replace("{options}", "\n".join(lines))
        return public

    return fill

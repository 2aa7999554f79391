"""The base of the user's options: frozen, stored as JSON, and explained when wrong."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from churnsift.core.base.errors import InputError


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )
    wanted: ClassVar[dict[str, str]] = {}  # what a field takes, where pydantic's words are poor

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Make one, or raise InputError. A single name stands for a list of one."""
        for name, value in values.items():
            field = cls.model_fields.get(name)
            if field and field.default == () and isinstance(value, str):
                values[name] = (value,)
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                raise InputError(f"There is no option '{name}'. Check its spelling.") from None
            shown = name.upper() if name in ("c1", "c2") else name.replace("_", " ").capitalize()
            remedy = f"Give {cls.wanted[name]}" if name in cls.wanted else fault["msg"]
            raise InputError(f"{shown} cannot be {fault['input']!r}. {remedy}.") from None

    def replace(self, **changes: Any) -> Self:
        return self.checked(**{**dict(self), **changes})

"""Base classes for validated settings, whose errors are one sentence for the user."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, model_serializer

from .errors import BadInput, format_suggestion
from .formatting import format_value


class Settings(BaseModel):
    """An immutable, strictly typed model that rejects unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, defer_build=True, serialize_by_alias=True
    )

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Validates `values`, which may hold NumPy scalars. Raises BadInput for the first error."""
        values = {key: v.item() if isinstance(v, np.generic) else v for key, v in values.items()}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A misspelt key is also reported as a missing key, which is less informative.
            details = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
            raise BadInput(cls._format_error(details)) from None

    def as_json(self) -> dict[str, Any]:
        """Returns the values by key, in the form that `from_json` reads."""
        return self.model_dump()

    @classmethod
    def _format_error(cls, details: Mapping[str, Any]) -> str:
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        key, value = str(next(iter(details["loc"]), "")), details["input"]
        match details["type"]:
            case "extra_forbidden":
                return f"unknown key {key!r}; {format_suggestion(key, fields)}"
            case "missing":
                return f"the key {key!r} is missing"
            case "literal_error":
                hint = format_suggestion(str(value), get_args(fields[key].annotation))
                return f"{key} cannot be {format_value(value)}; {hint}"
            case "value_error":
                return str(details["ctx"]["error"])
        return f"{key} is {format_value(value)}, but {details['msg'].replace('Input', 'it')}"


class StableSettings(Settings):
    """Settings that are stored, hashed and sent to clients, so their JSON must not change.

    Every serialization writes `RELEASED_KEYS`, in that order. Any other key is written only if its
    value is not the default, so a new field changes no fingerprint and no existing message.
    """

    RELEASED_KEYS: ClassVar[tuple[str, ...]]

    # A return annotation would replace the fields in the model's JSON Schema.
    @model_serializer(mode="wrap")
    def _serialize(self, serialize_fields: Any):  # type: ignore[no-untyped-def]
        values = serialize_fields(self)
        released = {key: values.pop(key) for key in self.RELEASED_KEYS if key in values}
        for name, field in type(self).model_fields.items() if values else ():
            if getattr(self, name) == field.get_default(call_default_factory=True):
                values.pop(field.alias or name, None)
        return released | values

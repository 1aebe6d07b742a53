"""What every job returns: a dataclass that can give itself as JSON."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any


class Result:
    def to_json(self) -> dict[str, Any]:
        """Return what the command prints with --json, in types that `json.dumps` takes."""
        return plain_fields(self)


def plain_fields(instance: Any) -> dict[str, Any]:
    return {field.name: plain(getattr(instance, field.name)) for field in fields(instance)}


def plain(value: Any) -> Any:
    """Turn results, dataclasses and containers into JSON's types, and paths and dates into text."""
    if isinstance(value, Result):
        return value.to_json()
    if is_dataclass(value):
        return plain_fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)

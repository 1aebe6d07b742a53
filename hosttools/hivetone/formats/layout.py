"""Binary structures, defined once in Python. `codegen.layouts` renders them into C."""

import inspect
import struct
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self


@dataclass(frozen=True)
class Wire:
    """A field's `struct` code. With a count it is an array, and with code `s` bytes or text."""

    code: str
    count: int | None = None

    @property
    def is_array(self) -> bool:
        return self.count is not None and self.code != "s"


U8 = Annotated[int, Wire("B")]
U16 = Annotated[int, Wire("H")]
U32 = Annotated[int, Wire("I")]
U64 = Annotated[int, Wire("Q")]
I16 = Annotated[int, Wire("h")]
I32 = Annotated[int, Wire("i")]
I64 = Annotated[int, Wire("q")]
Flag = Annotated[bool, Wire("B")]


class Layout:
    """The base of dataclasses that are stored packed and little-endian.

    A field's Python type (int, bool, an enum, bytes, str or a tuple) is what `unpack` gives. Text
    is UTF-8 and ends in at least one zero byte.
    """

    wire_fields: ClassVar[list[tuple[str, Any, Wire]]]
    """Each field's name, Python type and form on the wire."""

    _struct: ClassVar[struct.Struct]
    _converted: ClassVar[list[tuple[int, str, Any, Wire]]]
    """The fields that `struct` does not take or give as they are, each with its place."""

    def __init_subclass__(cls) -> None:
        hints = inspect.get_annotations(cls).items()
        cls.wire_fields = [(name, hint.__origin__, hint.__metadata__[0]) for name, hint in hints]
        codes = (f"{wire.count or ''}{wire.code}" for *_, wire in cls.wire_fields)
        cls._struct = struct.Struct(f"<{''.join(codes)}")
        cls._converted = [
            (place, name, kind, wire)
            for place, (name, kind, wire) in enumerate(cls.wire_fields)
            if kind not in (int, bytes)
        ]

    @classmethod
    def size(cls) -> int:
        return cls._struct.size

    def pack(self) -> bytes:
        values = [getattr(self, name) for name, _, _ in self.wire_fields]
        # From the end, so that spreading an array moves no field that is still to come.
        for place, name, kind, wire in reversed(self._converted):
            count = wire.count or 1
            if kind is str:
                values[place] = values[place].encode()
                if len(values[place]) >= count:
                    raise ValueError(f"{name} holds at most {count - 1} bytes")
            elif wire.is_array:
                if len(values[place]) != count:
                    raise ValueError(f"{name} needs {count} items")
                values[place : place + 1] = values[place]
        return self._struct.pack(*values)

    @classmethod
    def unpack(cls, data: bytes, offset: int = 0) -> Self:
        """Read one structure; whatever follows it is left alone."""
        values = list(cls._struct.unpack_from(data, offset))
        for place, _, kind, wire in cls._converted:
            if kind is str:
                values[place] = values[place].split(b"\0")[0].decode(errors="replace")
            elif wire.is_array:
                items = slice(place, place + (wire.count or 1))
                values[items] = [tuple(values[items])]
            else:
                values[place] = kind(values[place])
        return cls(*values)

"""Renders the structures, enums and constants of a Python module into a C header."""

import re
from enum import Enum
from types import ModuleType

from hivetone.codegen.rendering import render
from hivetone.formats.layout import Layout

_C_TYPES = {
    "B": "uint8_t",
    "H": "uint16_t",
    "I": "uint32_t",
    "Q": "uint64_t",
    "b": "int8_t",
    "h": "int16_t",
    "i": "int32_t",
    "q": "int64_t",
    "s": "uint8_t",
}


def layout_header(name: str, module: ModuleType) -> str:
    """Return the header `name`, with all that the module defines in public.

    `ClipAudio` becomes `hvt_clip_audio`, `Message.HELLO` becomes `HVT_MESSAGE_HELLO`, and a
    constant that is annotated, such as `LIMIT: Final = 5`, becomes `HVT_LIMIT`.
    """
    classes = [
        value
        for key, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and key[0] != "_"
    ]
    constants = {
        key: value
        for key in module.__annotations__
        if key[0] != "_" and type(value := getattr(module, key)) is int
    }
    return render(
        "layouts.h",
        guard=name.upper().replace(".", "_"),
        module=module.__name__,
        constants=constants,
        enums={_snake(each): each.__members__ for each in classes if issubclass(each, Enum)},
        structures=[
            {"name": _snake(each), "size": each.size(), "members": _members(each)}
            for each in classes
            if issubclass(each, Layout)
        ],
    )


def _snake(named: type) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", named.__name__).lower()


def _members(layout: type[Layout]) -> list[str]:
    return [
        f"{'char' if kind is str else _C_TYPES[wire.code]} {name}"
        + (f"[{wire.count}]" if wire.count else "")
        for name, kind, wire in layout.wire_fields
    ]

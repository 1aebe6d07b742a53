"""Imports point one way, and heavy libraries stay where they belong."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import hivetone

ROOT = Path(hivetone.__file__).parent
# A package may import only from those before it, so no two can import each other.
LAYERS = """
    formats model audio dataset hardware link codegen simulator season evaluation reports
    classifying device training demonstration app cli __main__
""".split()  # noqa: SIM905


def module_name(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {module_name(path): set(imported_by(path)) for path in ROOT.rglob("*.py")}
OWN_IMPORTS = {module: names & IMPORTS.keys() for module, names in IMPORTS.items()}


def layer(module):
    """Single modules at the top, such as `errors`, lie below every package."""
    name = module.partition(".")[2].split(".")[0]
    return LAYERS.index(name) if name in LAYERS or (name and (ROOT / name).is_dir()) else -1


def test_no_module_imports_from_a_layer_above_it():
    upward = [(a, b) for a, names in OWN_IMPORTS.items() for b in names if layer(b) > layer(a)]
    assert upward == []


def test_no_modules_import_each_other():
    order = list(graphlib.TopologicalSorter(OWN_IMPORTS).static_order())
    assert order.index("hivetone.model.file") < order.index("hivetone.training.train")


@pytest.mark.parametrize(
    ("library", "package"), [("torch", "training"), ("sklearn", "training"), ("click", "cli")]
)
def test_a_library_is_imported_by_one_package(library, package):
    users = [name for name in IMPORTS if library in {each.split(".")[0] for each in IMPORTS[name]}]
    assert {name.split(".")[1] for name in users} == {package}


@pytest.mark.parametrize(
    ("code", "library"),
    [
        ("import hivetone", "numpy"),
        ("from hivetone.cli import main; main(['--help'], standalone_mode=False)", "numpy"),
        ("import hivetone.device.status", "numpy"),
        ("import hivetone.codegen.project", "scipy"),
        ("import hivetone.training.evaluate, hivetone.classifying.classify", "torch"),
    ],
)
def test_quick_commands_do_not_load_slow_libraries(code, library):
    check = f"{code}; import sys; print({library!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check]).split()[-1] == b"False"

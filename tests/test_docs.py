"""The manual's examples run as they are written, and its links and names exist."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

import hivetone
from hivetone.audio.synthesis.day import write_hive_day
from hivetone.audio.synthetic import write_flights
from hivetone.cli import main
from tests.support.commands import run
from tests.support.flashing import install_pio, plug_in

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(r"^```(?:sh|console)\n.*?^```|^    hivetone .*?$", re.MULTILINE | re.DOTALL)
PYTHON = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
# These would reach another machine, never end or take minutes. Each has tests of its own.
ONLY_PARSED = {"app", "download", "--broker", "simulate", "study"}


def examples(page):
    lines = (line.strip() for block in BLOCK.findall(PAGES[page]) for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("hivetone ")]


def parse(command, arguments):
    if isinstance(command, click.Group):
        parse(command.get_command(click.Context(command), arguments[0]), arguments[1:])
    else:
        command.make_context(command.name, arguments)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """What the examples take for granted, made of synthetic bees."""
    folder = tmp_path_factory.mktemp("manual")
    files = write_flights(folder / "recordings")
    rows = [f"recordings/{file.name},{file.stem.split('_')[0]},{file.stem[-1]}" for file in files]
    (folder / "labels.csv").write_text("\n".join(["file,label,hive", *rows]), "utf-8")
    for seed, name in enumerate(["next-week", "test-days", "may", "card"], 1):
        files = write_flights(folder / name, seed, files=1, seconds=5)
    for minute, file in enumerate(files):
        file.rename(file.with_name(f"20270504_14{minute}000.wav"))
    write_hive_day(folder, seconds=150)
    shutil.copy(ROOT / "tests/released/data/pulled.csv", folder / "2026.csv")
    diary = re.search(r"```csv\n(.*?)```", PAGES[str(Path("docs/reference/diary.md"))], re.DOTALL)
    (folder / "diary.csv").write_text(diary[1], "utf-8")
    run("train", folder / "recordings", "-o", folder / "model.json")
    shutil.copy(folder / "model.json", folder / "retrained.json")
    run("generate", folder / "model.json", "-o", folder / "sensor")
    return folder


@pytest.fixture
def workplace(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))
    install_pio(tmp_path, monkeypatch)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_commands_of_a_page_run_in_order(page, workplace, bench, monkeypatch):
    port = None
    for arguments in examples(page):
        on_a_board = arguments[0] in ("flash", "sensor")
        if ONLY_PARSED & set(arguments):
            parse(main, arguments)
            continue
        if arguments[0] == "flash" or (not port and (on_a_board or "--port" in arguments)):
            port = bench.plug(Path("sensor"), audio=[Path("recordings/worker_1.wav")]).url
            plug_in(monkeypatch, port)
        bench.paced = not on_a_board and "--port" not in arguments
        run(*(port if argument == "/dev/ttyACM0" else argument for argument in arguments))
        if "--review" in arguments:
            label_by_name(Path(arguments[arguments.index("--review") + 1]))


def label_by_name(review):
    rows = [
        f"clips/{clip.name},{'drone' if 'drone' in clip.name else 'worker'}"
        for clip in (review / "clips").glob("*.wav")
    ]
    (review / "labels.csv").write_text("\n".join(["file,label", *rows]), "utf-8")


@pytest.mark.parametrize(
    "code",
    [code for text in PAGES.values() for code in PYTHON.findall(text) if "hivetone" in code],
    ids=lambda code: re.search(r"hivetone[\w.]+", code)[0],
)
def test_a_python_example_runs_and_prints(code, workplace, capsys):
    exec(code, {})
    assert re.search(r"\b[0-9a-f]{16}\b|drone_s", capsys.readouterr().out)


def test_the_reference_has_every_command_and_its_function():
    rows = re.findall(
        r"^\| \[?`([a-z -]+)`\S* \| `(\w+)` \| `([\w.]+)` \|$",
        PAGES[str(Path("docs/reference/commands.md"))],
        re.MULTILINE,
    )
    context = click.Context(main)
    sensor = main.get_command(context, "sensor").list_commands(context)
    commands = {*main.list_commands(context), *(f"sensor {name}" for name in sensor)} - {"sensor"}
    assert {command for command, _, _ in rows} == commands
    for _, name, module in rows:
        function = getattr(importlib.import_module(f"hivetone.{module}"), name)
        assert function is getattr(hivetone, name)


def test_a_page_that_the_code_names_exists():
    sources = [*ROOT.glob("hosttools/**/*.py"), *ROOT.glob("firmware_templates/**/*.j2")]
    texts = (source.read_text("utf-8") for source in sources)
    named = {page for text in texts for page in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]

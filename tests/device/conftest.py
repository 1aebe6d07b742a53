import pytest

from hivetone.season.simulation import Hours, decided_sources
from hivetone.simulator.program import NativeProgram
from tests.support.projects import build_sanitized
from tests.support.visits import configure


@pytest.fixture
def mount(bench, project):
    """Return the line to a new sensor whose seconds are drawn by chance, with its clock set."""

    def mount(number=1, **setup):
        program = NativeProgram([build_sanitized(decided_sources(project))])
        sound = Hours(worker=0.5, drone=0.1, seed=number)
        line = bench.plug(
            project, program=program, sound=sound, unique_id=bytes([number] * 6), **setup
        )
        configure(line, "--name", f"Hive {number}")
        return line

    return mount

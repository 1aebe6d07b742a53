"""What any sensor must do. With `--port` this runs on a board, and otherwise on the simulator."""

from pathlib import Path

import pytest
import soundfile

from hivetone.codegen.project import open_project
from hivetone.formats.messages import Message
from hivetone.link.connection import connect
from hivetone.simulator.server import simulate
from tests.support.commands import run_json
from tests.support.projects import write_buzz


@pytest.fixture(scope="module")
def board(request):
    """The port, and the project that runs behind it."""
    if port := request.config.getoption("--port"):
        yield port, Path(request.config.getoption("--project"))
    else:
        project = request.getfixturevalue("project")
        with simulate(project) as server:
            yield server.url, project


def test_it_runs_the_projects_model(board):
    port, project = board
    assert run_json("sensor", "status", "-p", port)["model_id"] == open_project(project).model.id


def test_every_byte_survives_the_line(board):
    with connect(board[0]) as connection:
        connection.speed_up()
        for first in range(0, 256, 64):
            payload = bytes(range(first, first + 64))
            assert connection.request(Message.ECHO, payload) == payload


def test_it_agrees_with_the_reference(board, tmp_path):
    port, project = board
    result = run_json("verify", project, write_buzz(tmp_path / "a.wav", 3, 48000), "-p", port)
    assert result["passed"] and result["clips"] == 3


def test_its_microphone_works(board):
    assert run_json("sensor", "mic-test", "-p", board[0], "--seconds", 2)["passed"]


def test_it_records(board, tmp_path):
    arguments = ["-o", tmp_path, "--label", "other", "--seconds", 1]
    (file,) = run_json("sensor", "record", "-p", board[0], *arguments)["files"]
    samples, rate = soundfile.read(file)
    assert len(samples) == rate and samples.std() > 0


def test_its_clock_is_set_and_its_log_is_read(board, tmp_path):
    arguments = ["sensor", "pull", "-p", board[0], "-o", tmp_path / "log.csv"]
    assert run_json(*arguments)["new_records"] > 0
    assert abs(run_json("sensor", "status", "-p", board[0])["clock_error_s"]) < 2
    assert run_json(*arguments)["bursts"] == 0

from functools import cache

import pytest

from hivetone.season.simulation import Apiary, Hours, decided_sources
from hivetone.simulator.program import NativeProgram
from tests.support.brokers import Mosquitto
from tests.support.models import random_model
from tests.support.projects import build_sanitized, make_project


@pytest.fixture(scope="session")
def project_with(tmp_path_factory):
    @cache
    def make(uplink):
        return make_project(tmp_path_factory.mktemp(uplink), random_model(), uplink=uplink)

    return make


@pytest.fixture(scope="session")
def mqtt(project_with):
    return Apiary(project_with("mqtt"), build_sanitized)


@pytest.fixture(scope="session")
def bthome(project_with):
    return Apiary(project_with("bthome"), build_sanitized)


@pytest.fixture
def start_broker(tmp_path):
    started = []

    def start(certificate=None):
        started.append(Mosquitto(tmp_path / f"broker{len(started)}", certificate))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def plug(bench, project_with):
    """Gives the line to a sensor that has Wi-Fi in range."""

    def plug(uplink="mqtt", **setup):
        project = project_with(uplink)
        program = NativeProgram([build_sanitized(decided_sources(project))])
        line = bench.plug(project, program=program, sound=Hours(0.5, 0.01), **setup)
        line.board.surroundings.in_range = True
        return line

    return plug

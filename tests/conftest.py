import os

import pytest
from hypothesis import settings

from tests.support.bench import Bench
from tests.support.models import random_model
from tests.support.needs import need_audio
from tests.support.projects import make_project

os.environ["PLATFORMIO_SETTING_ENABLE_TELEMETRY"] = "no"
os.environ["HIVETONE_ZENODO_URL"] = "invalid"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--port", help="Run tests/hardware on the board at this serial port.")
    parser.addoption("--project", default="sensor", help="The project that the board runs.")


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A generated project with a random `field` model. Copy it before changing it."""
    return make_project(tmp_path_factory.mktemp("project"), random_model())


@pytest.fixture
def bench(monkeypatch):
    """Sanitised virtual boards on faulty lines, in virtual time."""
    bench = Bench(monkeypatch)
    yield bench
    bench.close()


@pytest.fixture(scope="session")
def real_audio():
    """The folder of recordings that docs/benchmarks/README.md describes."""
    return need_audio()

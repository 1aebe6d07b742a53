"""Generated projects, and builds of them."""

import numpy as np
import soundfile

from hivetone.codegen.project import generate
from hivetone.model.file import save_model
from hivetone.simulator.compiling import STRICT_C99, build
from hivetone.simulator.program import native_sources
from tests.support.needs import need_sanitizing_gcc


def make_project(folder, model, **options):
    folder.mkdir(exist_ok=True)
    save_model(model, folder / "model.json")
    return generate(folder / "model.json", folder / "sensor", **options).folder


def build_sanitized(sources):
    return build(sources, [*need_sanitizing_gcc(), *STRICT_C99, "-O1", "-g"])


def sanitized_simulator(project):
    return build_sanitized(native_sources(project))


def write_buzz(path, seconds=2, rate=16000, seed=0):
    """Write a gliding buzz over noise."""
    rng = np.random.default_rng(seed)
    phase = 2 * np.pi * np.cumsum(np.linspace(180, 260, seconds * rate)) / rate
    buzz = sum(np.sin(k * phase) / k for k in range(1, 9))
    soundfile.write(path, 0.03 * buzz + rng.normal(0, 0.002, len(buzz)), rate, "PCM_24")
    return path


def passing_flights(*pitches_hz):
    """A second for each pitch, in which a wavering buzz swells and fades over noise."""
    seconds = np.arange(16000) / 16000
    phases = 2 * np.pi * np.outer(pitches_hz, np.cumsum(1 + 0.008 * np.sin(19 * seconds))) / 16000
    buzzes = sum(np.sin(n * phases) / n for n in range(1, 9))
    noise = np.random.default_rng(0).normal(0, 0.1, phases.shape)
    return (buzzes * np.exp(-(((seconds - 0.5) / 0.15) ** 2)) + noise) / 10

"""The C classifier alone, built for this computer under ASan and UBSan."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

from benchmarks.rv32 import classifier_sources
from hivetone.codegen.tables import stage_checksums
from hivetone.model.binary import to_binary
from hivetone.model.classes import MAX_CLASSES
from hivetone.model.definition import FULL_SCALE
from hivetone.model.frontend import Extractor
from hivetone.model.wingbeat import PITCHES, has_wingbeat
from hivetone.simulator.compiling import STRICT_C99, build
from tests.support.needs import need_sanitizing_gcc

DRIVER = Path(__file__).parents[1] / "dsp" / "driver.c"


def to_counts(clips):
    counts = np.rint(np.asarray(clips, float) * FULL_SCALE)
    return counts.clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int32)


class Classifier:
    worker_hz = None

    def __init__(self, model, headers=None, *, built_in=None):
        """With `built_in`, the program is built for that model and loads `model` as data."""
        self.model, self._loads = model, built_in is not None
        sources = classifier_sources(built_in or model) | {DRIVER.name: DRIVER.read_bytes()}
        sources |= {f"generated/{name}": text.encode() for name, text in (headers or {}).items()}
        command = [*need_sanitizing_gcc(), *STRICT_C99, "-Og"]
        self._program = build(sources, command)

    def _output(self, slots, piece):
        command = [self._program, str(piece), str(round(16 * (self.worker_hz or 0)))]
        with TemporaryDirectory() as folder:
            if self._loads:
                command.append(Path(folder, "model.bin"))
                command[-1].write_bytes(to_binary(self.model))
            result = subprocess.run(command, input=slots, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout

    def checksums(self):
        return tuple(np.frombuffer(self._output(b"", 1), np.int64))

    def feed(self, slots, piece=256):
        """Return the raw results for 32-bit slots shaped (clips, rate)."""
        front_end = self.model.front_end
        layout = [
            ("features", np.int64, (len(self.model.features),)),
            ("mean_bands", np.int64, (front_end.bands,)),
            ("errors", np.int64),
            ("scores", np.int64, (MAX_CLASSES,)),
            *((name, np.int64) for name in ("frames", "lowest", "highest", "labels")),
            ("counted_as", np.int64),
            ("own_index", np.int64),
            ("profiles", np.uint16, (2 * has_wingbeat(front_end), PITCHES)),
            ("bands", np.int16, (front_end.frames, front_end.bands)),
        ]
        output = self._output(np.asarray(slots).astype(np.int32).tobytes(), piece)
        results = np.frombuffer(output, layout, offset=8 * len(stage_checksums(self.model)))
        assert len(results) == len(slots)
        return results

    def beside_reference(self, clips):
        """Return the device's results and the reference's, for the same 24-bit samples."""
        counts = to_counts(clips)
        raw = self.feed(counts << 8)
        extractor = Extractor.of(self.model)
        analysis = extractor.analyse(counts / FULL_SCALE, profiles=raw["profiles"].size > 0)
        bands, profiles = analysis.log_mel, analysis.profiles
        features = extractor.pool(bands, profiles, self.worker_hz)
        decisions = self.model.network.decide(features)
        device = SimpleNamespace(
            bands=raw["bands"] / 2**7,
            mean_bands=raw["mean_bands"] / 2**16,
            features=raw["features"] / 2**16,
            errors=raw["errors"] / 2**32,
            scores=raw["scores"][:, : decisions.scores.shape[1]] / 2**16,
            labels=raw["labels"],
            frames=raw["frames"],
            profiles=raw["profiles"] / 2**15,
        )
        reference = SimpleNamespace(
            bands=bands,
            profiles=profiles,
            mean_bands=bands.mean(axis=1),
            features=features,
            **vars(decisions),
        )
        return device, reference


def assert_bands_and_features_agree(device, reference):
    difference = device.bands - reference.bands
    assert (device.frames == reference.bands.shape[1]).all()
    assert np.sqrt(np.mean(difference**2, axis=(1, 2))).max() < 0.05
    assert np.abs(difference).max() < 0.5
    np.testing.assert_allclose(device.mean_bands, reference.mean_bands, atol=0.1)
    if reference.profiles is not None:
        np.testing.assert_allclose(device.profiles, reference.profiles, atol=0.02)
    np.testing.assert_allclose(device.features, reference.features, atol=0.05)


def assert_agreement(classifier, clips):
    device, reference = classifier.beside_reference(clips)
    assert_bands_and_features_agree(device, reference)
    np.testing.assert_allclose(device.errors, reference.errors, rtol=0.002, atol=0.0005)
    np.testing.assert_allclose(device.scores, reference.scores, atol=0.03)
    np.testing.assert_array_equal(device.labels, reference.labels)

"""The integer classifier against the float64 reference, at every stage."""

from functools import cache

import numpy as np
import pytest

from hivetone.audio.finding import find_audio
from hivetone.audio.reading import read_clips
from hivetone.model.definition import FULL_SCALE
from tests.support.classifier import Classifier, assert_agreement, to_counts
from tests.support.models import random_model, with_wingbeat
from tests.support.needs import need_audio
from tests.support.projects import passing_flights


@pytest.fixture(scope="module", params=["field", "paper"])
def classifier(request):
    model = random_model(request.param)
    return Classifier(with_wingbeat(model) if request.param == "field" else model)


@pytest.fixture
def seconds(classifier):
    rate = classifier.model.front_end.sample_rate
    return np.arange(rate) / rate


@cache
def recorded(folder, rate):
    paths = find_audio([need_audio() / folder])
    clips = [next(read_clips(path, rate))[:2] for path in paths[:: 1 + len(paths) // 12]]
    return np.concatenate(clips).astype(float)


def at_level(clips, dbfs):
    if dbfs == "full scale":
        return clips / np.abs(clips).max(axis=1, keepdims=True).clip(1e-9)
    return clips / clips.std(axis=1, keepdims=True).clip(1e-9) * 10 ** (dbfs / 20)


def sine(hz, seconds):
    return np.sin(2 * np.pi * hz * seconds + 0.1)


@pytest.mark.parametrize("level", ["full scale", -20, -55, -70])
@pytest.mark.parametrize("folder", ["hive-entrance", "flight", "outdoor-noise"])
def test_recordings(classifier, seconds, folder, level):
    assert_agreement(classifier, at_level(recorded(folder, len(seconds)), level))


SIGNALS = {
    "silence": lambda t: 0 * t,
    "impulse": lambda t: t == t[5000],
    "impulse of one count": lambda t: (t == t[5000]) / FULL_SCALE,
    "harmonics": lambda t: sum(sine(230 * n, t) / n for n in range(1, 12)) / 4,
    "noise": lambda t: np.random.default_rng(0).uniform(-1, 1, len(t)),
    "sine": lambda t: sine(1000, t),
    "sine of three counts": lambda t: sine(1000, t) * 3 / FULL_SCALE,
    "square": lambda t: np.sign(sine(230, t)),
    "slow square": lambda t: np.sign(sine(3, t)),
    "highest frequency": lambda t: (-1.0) ** np.arange(len(t)),
    "tone above the bands": lambda t: sine(0.47 * len(t), t),
    "stuck low": lambda t: 0 * t - 1,
    "bang, then a whisper": lambda t: sine(700, t) * np.where(t < 0.4, 1, 1e-5),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_signals(classifier, seconds, name):
    assert_agreement(classifier, [SIGNALS[name](seconds)])


@pytest.mark.parametrize("share_of_rate", [0, 0.0003, 0.47], ids=["DC", "rumble", "whistle"])
def test_a_quiet_sound_under_a_loud_one_outside_the_bands(classifier, seconds, share_of_rate):
    quiet = np.random.default_rng(1).normal(size=(3, len(seconds))) * [[1e-3], [1e-4], [1e-6]]
    assert_agreement(
        classifier, quiet + 0.99 * np.cos(2 * np.pi * share_of_rate * len(seconds) * seconds)
    )


def test_levels_either_side_of_the_change_to_loud_samples(classifier, seconds):
    """Just under it the first pass is fullest, and just over it the samples are coarsest."""
    levels = np.outer(2.0 ** np.array([-4, -5]), [0.9999, 1.0001]).reshape(-1, 1)
    whistle = np.cos(2 * np.pi * 0.47 * len(seconds) * seconds)
    sounds = [np.sign(sine(hz, seconds)) for hz in (20, 500, len(seconds) / 32)]
    hiss = np.random.default_rng(4).normal(size=len(seconds)) * 1e-4
    sounds += [whistle + hiss, whistle * np.where(seconds % 0.2 < 0.1, 0.1, 1)]
    clips = [levels * sound + offset for sound in sounds for offset in (0, 0.9)]
    assert_agreement(classifier, np.concatenate(clips))


@pytest.mark.parametrize("worker_hz", [1, 84, 171.03, 230, 300.5, 328.5, 329, 4000])
def test_any_pitch_of_the_workers(worker_hz):
    classifier = Classifier(with_wingbeat(random_model()))
    classifier.worker_hz = worker_hz
    device, reference = classifier.beside_reference(passing_flights(100, 190, 310))
    assert reference.profiles.max(axis=(1, 2)).min() > 0.2
    np.testing.assert_allclose(device.features[:, ::2], reference.features[:, ::2], atol=0.003)


def test_the_size_of_the_pieces_and_the_clip_before_change_nothing(classifier, seconds):
    clips = [SIGNALS[name](seconds) for name in ("noise", "bang, then a whisper")]
    slots = to_counts(clips) << 8
    alone = classifier.feed(slots[1:], piece=len(seconds) + 5)
    for piece in (1, 7, 511):
        assert classifier.feed(slots, piece)[1:].tobytes() == alone.tobytes()


@pytest.mark.parametrize(
    ("slot", "sample"), [(0x7FFFFF00, FULL_SCALE - 1), (0x80000000, -FULL_SCALE), (0xFFFFFF00, -1)]
)
def test_a_slot_is_its_top_24_bits(classifier, seconds, slot, sample):
    rng = np.random.default_rng(2)
    slots = slot * rng.integers(0, 2, len(seconds))
    clean, littered = classifier.feed([slots, slots | rng.integers(0, 256, len(seconds))])
    assert clean.tobytes() == littered.tobytes()
    assert (clean["lowest"], clean["highest"]) == (min(sample, 0), max(sample, 0))


def test_the_extremes_include_the_samples_after_the_last_frame(classifier, seconds):
    slots = np.zeros(len(seconds), int)
    slots[-2:] = -5 << 8, 9 << 8
    (result,) = classifier.feed([slots])
    assert (result["lowest"], result["highest"]) == (-5, 9)

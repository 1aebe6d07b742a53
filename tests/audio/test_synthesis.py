"""The synthesiser gives the pitches that it claims, and writes a day as a user would have it."""

import numpy as np
import pytest

from hivetone.audio.synthesis import voices
from hivetone.audio.synthesis.day import write_hive_day
from hivetone.audio.synthesis.replay import find_stretches, slowed
from hivetone.audio.synthesis.sound import RATE
from hivetone.dataset.taps import read_taps
from hivetone.errors import InputError


def share_on_harmonics(tone):
    """The share of the power that follows the tone's own curve of pitch, at twelve harmonics."""
    turns = np.cumsum(tone.pitch_hz, dtype=float) / RATE
    followed = tone.samples * np.exp(-2j * np.pi * np.outer(range(1, 13), turns))
    amplitudes = np.abs(followed.reshape(12, 25, -1).mean(axis=2))
    return 2 * np.sum(amplitudes**2, axis=0).mean()


@pytest.mark.parametrize("make", [voices.flight, voices.circling, voices.hovering])
def test_a_wingbeat_has_the_pitch_it_reports(make):
    rng = np.random.default_rng(0)
    for pitch_hz in (110, 190, 280):
        tone = make(rng, pitch_hz)
        assert np.median(tone.pitch_hz) == pytest.approx(pitch_hz, rel=0.06)
        assert share_on_harmonics(tone) > 0.6


def test_a_mosquito_is_found_in_noise_and_slowed_to_the_pitch_asked_for():
    rng = np.random.default_rng(1)
    time = np.arange(RATE) / RATE
    mosquito = sum(np.sin(2 * np.pi * 480 * order * time) / order for order in range(1, 5))
    heard = np.concatenate([np.zeros(RATE), mosquito, np.zeros(RATE)])
    noise = rng.normal(0, 0.2, len(heard)).astype(np.float32)
    assert find_stretches(noise) == []
    stretches = find_stretches(noise + heard.astype(np.float32))
    assert 5 <= len(stretches) <= 9
    tone = slowed(stretches[2], 200)
    assert np.abs(np.fft.rfft(tone.samples)).argmax() == pytest.approx(200, abs=3)
    assert share_on_harmonics(tone) > 0.7


def test_a_day_can_be_written_again_but_never_over_a_users_taps(tmp_path):
    written = write_hive_day(tmp_path, seconds=30)
    taps = read_taps(written.taps)
    assert {tap.path.name for tap in taps} == {"20260510_150000.wav"}
    assert read_taps(write_hive_day(tmp_path, seconds=30).taps) == taps
    written.taps.write_text("file,label,tap_s\nmine.wav,drone,4\n")
    with pytest.raises(InputError, match="not what this command writes"):
        write_hive_day(tmp_path, seconds=30)
    assert "mine.wav" in written.taps.read_text()

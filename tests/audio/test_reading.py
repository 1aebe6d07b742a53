import os
import pickle
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from hivetone.audio.finding import find_audio
from hivetone.audio.reading import AudioInfo, Span, UnusableAudio, probe, read_clips
from hivetone.audio.riff import Samples
from hivetone.audio.start_times import start_time
from hivetone.errors import InputError
from tests.support.recordings import add_chunk, record, sound


def clips(path, rate=16000, **options):
    return np.concatenate(list(read_clips(path, rate, **options)))


def test_finds_recordings_among_the_clutter_of_a_card(tmp_path):
    wanted = ["take2.WAV", "take10.flac", "voice.m4a", "Rucher d'été/a b.Mp3"]
    clutter = [".DS_Store", "._take2.WAV", "CONFIG.TXT", ".Trashes/x.wav", "__MACOSX/x.wav"]
    clutter += ["lost+found/x.wav"]
    for name in wanted + clutter:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_audio([tmp_path, tmp_path / "take10.flac", tmp_path / "Rucher d'été"])
    assert found == [tmp_path / name for name in wanted]


def test_a_link_in_a_circle_is_followed_once(tmp_path):
    (tmp_path / "a.wav").touch()
    try:
        (tmp_path / "again").symlink_to(tmp_path)
    except OSError:
        pytest.skip("this account cannot make links")
    assert find_audio([tmp_path]) == [tmp_path / "a.wav"]


def test_a_missing_path_and_a_folder_without_audio_are_errors(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        find_audio([tmp_path / "gone"])
    with pytest.raises(InputError, match="holds no audio"):
        find_audio([tmp_path])


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("a.wav", {"subtype": "PCM_U8"}, 1e-2),
        ("a.wav", {"subtype": "PCM_16"}, 1e-4),
        ("a.wav", {"subtype": "PCM_24", "format": "WAVEX"}, 1e-6),
        ("a.wav", {"subtype": "PCM_32"}, 1e-6),
        ("a.wav", {"subtype": "DOUBLE"}, 1e-6),
        ("a.wav", {"format": "RF64"}, 1e-4),
        ("a.aiff", {}, 1e-4),
        ("a.flac", {}, 1e-4),
        ("a.ogg", {}, 2e-2),
        ("a.mp3", {}, 2e-2),
    ],
)
def test_every_format_gives_the_samples_that_were_written(tmp_path, name, options, tolerance):
    path = record(tmp_path / name, 3.5, **options)
    expected = sound(3.5)[:48000].reshape(3, -1)
    whole = clips(path)
    assert np.std(whole - (expected - expected.mean(axis=1, keepdims=True))) < tolerance
    assert np.abs(clips(path, starts=[2, 0]) - whole[[2, 0]]).max() < 1e-6


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 192000])
def test_a_file_equals_its_seconds_cut_out_one_by_one(tmp_path, rate):
    seconds = 35 if rate == 8000 else 4
    stereo = np.stack([sound(seconds, rate, seed) for seed in (1, 2)], axis=1)
    whole = clips(record(tmp_path / "whole.wav", rate=rate, samples=stereo))
    for second, samples in enumerate(np.split(stereo, seconds)):
        alone = clips(record(tmp_path / "one.wav", rate=rate, samples=samples))
        assert np.array_equal(alone[0], whole[second])


def test_resampling_keeps_the_band_and_stops_aliases(tmp_path):
    time = np.arange(48000) / 48000
    tones = 0.4 * (np.sin(2 * np.pi * 6700 * time) + np.sin(2 * np.pi * 15500 * time))
    (clip,) = clips(record(tmp_path / "a.wav", rate=48000, samples=tones, subtype="FLOAT"))
    spectrum = np.abs(np.fft.rfft(clip * np.hanning(16000))) / 4000
    assert spectrum[6700] == pytest.approx(0.4, rel=0.01)
    assert spectrum[500] < 1e-5


@pytest.mark.parametrize(
    "channels",
    [
        lambda live: [live, -live],
        lambda live: [0 * live, live],
        lambda live: [0 * live + 0.9, live, 0 * live],
        lambda live: [live, 0.9 * np.roll(live, 40)],
        lambda live: [live + 0.5],
    ],
    ids=["inverted", "dead", "stuck", "apart", "offset"],
)
def test_other_channels_and_an_offset_change_nothing(tmp_path, channels):
    live = sound(2, 44100)
    expected = clips(record(tmp_path / "a.wav", rate=44100, samples=live, subtype="FLOAT"))
    samples = np.stack(channels(live), axis=1)
    found = clips(record(tmp_path / "b.wav", rate=44100, samples=samples, subtype="FLOAT"))
    assert np.abs(found - expected).max() < 1e-6


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_header_that_was_never_finished_loses_nothing(tmp_path, size, subtype):
    path = record(tmp_path / "a.wav", subtype=subtype)
    expected = clips(path)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, 36)
    struct.pack_into("<I", content, content.index(b"data") + 4, size)
    path.write_bytes(content)
    assert np.array_equal(clips(path), expected)
    assert np.array_equal(clips(path, starts=[1]), expected[1:2])


def test_a_size_that_outgrew_32_bits_counts_as_unfinished():
    assert Samples(44, 1000, 1000 + (1 << 32), more_chunks=False).unfinished
    assert not Samples(44, 1000, 900_000, more_chunks=False).unfinished


def test_a_large_chunk_after_the_samples_is_not_audio(tmp_path):
    assert probe(add_chunk(record(tmp_path / "a.wav"), b"id3 ", bytes(200_000))).seconds == 3
    with pytest.raises(UnusableAudio, match="empty"):
        probe(add_chunk(record(tmp_path / "b.wav", 0), b"id3 ", bytes(200_000)))


def test_a_streamed_flac_that_does_not_know_its_length(tmp_path):
    path = record(tmp_path / "a.flac")
    expected = clips(path)
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)
    path.write_bytes(content)
    assert np.array_equal(clips(path), expected)


def test_an_mp3_without_a_length_is_read_whole(tmp_path):
    def without_length(name, samples):
        path = record(tmp_path / name, rate=44100, samples=samples)
        content = path.read_bytes()
        # The second frame begins with the same two bytes as the first, which holds the length.
        path.write_bytes(content[content.index(content[:2], 100) :])
        return path

    quiet, loud = np.zeros(5 * 44100), sound(5.5, 44100)
    assert len(clips(without_length("long_guess.mp3", np.r_[quiet, loud]))) == 10
    assert len(clips(without_length("short_guess.mp3", np.r_[loud, quiet, quiet]))) == 15


def test_unusable_files_say_why(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_bytes(b"not audio" * 20)
    (tmp_path / "phone.m4a").write_bytes(b"\0\0\0\x18ftypM4A ")
    record(tmp_path / "short.wav", 0.99)
    record(tmp_path / "slow.wav", rate=4000)
    record(tmp_path / "nan.wav", samples=np.r_[sound(2), np.nan, sound(1)], subtype="FLOAT")
    (tmp_path / "bat.wac").write_bytes(b"WAac")
    causes = {
        "empty.wav": "is empty",
        "text.wav": "not audio",
        "phone.m4a": "damaged",
        "bat.wac": "Convert it",
        "short.wav": "too short",
        "slow.wav": "4000 Hz is too low",
        "nan.wav": "NaN or infinite samples near 2 s",
        "gone.wav": "cannot be opened",
    }
    for name, cause in causes.items():
        with pytest.raises(UnusableAudio, match=f"{name}: .*{cause}") as raised:
            clips(tmp_path / name, top_hz=3300)
        assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize("rate", [8000, 11025, 44100])
def test_a_rate_that_just_holds_the_bands_is_enough(tmp_path, rate):
    path = record(tmp_path / "a.wav", 1, rate)
    assert probe(path, top_hz=round(0.42 * rate, 6)).rate == rate
    with pytest.raises(UnusableAudio):
        probe(path, top_hz=0.42 * rate + 0.01)


def test_any_damage_to_a_header_is_read_or_refused_cleanly(tmp_path):
    path = record(tmp_path / "a.wav", 1.2, 8000)
    whole = path.read_bytes()
    for position in range(44):
        for damaged in (whole[:position], whole[:position] + b"\xff" + whole[position + 1 :]):
            path.write_bytes(damaged)
            try:
                assert np.isfinite(clips(path)).all()
            except UnusableAudio as error:
                assert error.path == path


@pytest.mark.parametrize(
    ("span", "starts"),
    [
        (Span(1.5, 4.2), [1.5, 2.5]),
        (Span(1.0001, 4), [1.0001, 2.0001, 3.0001]),
        (Span(4.25, 4.75), [4]),
        (Span(0.1, 0.1), [0]),
        (Span(9.8, 10.4), [9]),
    ],
)
def test_a_span_gives_its_whole_seconds_or_the_second_around_it(span, starts):
    assert span.clip_starts(AudioInfo(8000, 80000, 1)) == pytest.approx(starts)


@given(st.integers(44100, 500_000), st.floats(0, 1), st.floats(0, 12))
def test_clips_of_any_span_lie_inside_the_file(frames, share, length_s):
    info = AudioInfo(44100, frames, 1)
    starts = Span(share * info.duration_s, share * info.duration_s + length_s).clip_starts(info)
    assert starts[0] >= 0
    assert round(starts[-1] * 44100) + 44100 <= frames


def test_real_files_of_many_makers(real_audio):
    paths = find_audio([real_audio / "formats"])
    long_enough = [path for path in paths if soundfile.info(path).duration >= 1]
    assert len(long_enough) >= 10
    for path in paths:
        if path in long_enough:
            assert len(clips(path)) == int(soundfile.info(path).duration)
        else:
            with pytest.raises(UnusableAudio, match=r"too short|empty"):
                probe(path)
    piped = real_audio / "formats" / "unfinished-header"
    assert np.array_equal(clips(piped / "ffmpeg_pipe.wav"), clips(piped / "sox_pipe.wav"))


@pytest.mark.parametrize(
    "filler", [b"", bytes(200_000), np.random.default_rng(0).bytes(200_000)], ids=len
)
def test_audio_past_a_stale_size_is_read_and_filler_is_not(tmp_path, filler):
    path = record(tmp_path / "a.wav", 6)
    expected, content = clips(path), bytearray(path.read_bytes())
    path.write_bytes(content + filler)
    assert np.array_equal(clips(path), expected)
    struct.pack_into("<I", content, content.index(b"data") + 4, 64000)
    path.write_bytes(content + filler)
    assert np.array_equal(clips(path), expected)
    assert "goes on past the 2 s" in probe(path).fault


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no named pipes in folders")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(UnusableAudio, match="a pipe"):
        probe(tmp_path / "a.wav")
    assert start_time(tmp_path / "a.wav") is None

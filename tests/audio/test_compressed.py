"""Phones' formats, and compressed files that a dying battery or a worn card has damaged."""

import select
import socket

import numpy as np
import pytest
import soundfile

from hivetone.audio.reading import Recording, UnusableAudio, probe, read_clips
from hivetone.audio.start_times import start_time
from tests.support.recordings import encode, record, sound

SOUND = sound(12.5)
ENDINGS = {
    "zeros": bytes(70_000),
    "erased": b"\xff" * 70_000,
    "stale": np.random.default_rng(1).bytes(300_000),
    "tag": b"TAG" + bytes(125),
}


def clips(path, **options):
    return np.concatenate(list(read_clips(path, 16000, **options)))


def pitches_hz(seconds):
    return np.abs(np.fft.rfft(seconds)).argmax(axis=1)


@pytest.mark.parametrize(
    ("name", "codec", "video"),
    [
        ("a.m4a", "aac", False),
        ("a.caf", "alac", False),
        ("a.aac", "aac", False),
        ("a.opus", "libopus", False),
        ("a.wv", "wavpack", False),
        ("a.mp4", "aac", True),
        ("a.mov", "pcm_s16le", True),
        ("a.mkv", "libopus", True),
    ],
)
def test_each_second_of_a_phones_file_holds_its_own_sound(tmp_path, name, codec, video):
    path = encode(tmp_path / name, codec, SOUND, video=video)
    whole, expected = clips(path), SOUND[:192000].reshape(12, -1)
    assert pitches_hz(whole) == pytest.approx(pitches_hz(expected), abs=1)
    assert whole.std(axis=1) == pytest.approx(expected.std(axis=1), rel=0.25)
    assert np.abs(clips(path, starts=[9, 8.5, 1])[::2] - whole[[9, 1]]).max() < 1e-6


def test_a_videos_sound_counts_from_its_first_picture(tmp_path):
    path = encode(tmp_path / "a.mov", "pcm_s16le", SOUND, video=True, delay_s=2)
    assert np.abs(clips(path)[2] - (SOUND[:16000] - SOUND[:16000].mean())).max() < 1e-3


def test_a_silent_video_is_refused(tmp_path):
    with pytest.raises(UnusableAudio, match="no sound"):
        probe(encode(tmp_path / "a.mp4", None, SOUND, video=True))


@pytest.mark.parametrize("name", ["list.mp4", "list.mov", "list.m3u8"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\n{folder}/other.aac\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\n{server}/other.aac\n#EXT-X-ENDLIST\n",
    ],
    ids=["script", "file", "address"],
)
def test_a_playlist_opens_no_other_file_or_address(tmp_path, name, text):
    encode(tmp_path / "other.aac", "aac", SOUND[:32000])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (tmp_path / name).write_text(text.format(folder=tmp_path, server=server), "utf-8")
        with pytest.raises(UnusableAudio, match="not audio"):
            probe(tmp_path / name)
        assert start_time(tmp_path / name) is None
        assert not select.select([listener], [], [], 0)[0]


@pytest.mark.parametrize("suffix", ["flac", "mp3", "ogg"])
@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_bad_ending_costs_only_the_end(tmp_path, suffix, cut, ending):
    path = record(tmp_path / f"a.{suffix}", samples=SOUND)
    expected, content = clips(path), path.read_bytes()
    path.write_bytes(content[: len(content) * 9 // 10 if cut else None] + ENDINGS[ending])
    found = clips(path)
    assert len(found) in ((10, 11) if cut else (12,))
    assert np.array_equal(found[:10], expected[:10])
    assert "not sound" not in probe(path).fault


@pytest.mark.parametrize("stated_s", [0, 5, 25, 100_000])
def test_a_flacs_length_is_not_taken_from_its_header(tmp_path, stated_s):
    path = record(tmp_path / "a.flac", samples=SOUND)
    expected, content = clips(path), bytearray(path.read_bytes())
    content[22:26] = (stated_s * 16000).to_bytes(4)
    path.write_bytes(content)
    assert np.array_equal(clips(path), expected)
    assert np.array_equal(clips(path, starts=[11]), expected[11:])
    assert bool(probe(path).fault) == bool(stated_s)


@pytest.mark.parametrize("suffix", ["flac", "ogg"])
def test_damage_in_the_middle_moves_no_other_second(tmp_path, suffix):
    path = record(tmp_path / f"a.{suffix}", samples=SOUND)
    expected, content = clips(path), bytearray(path.read_bytes())
    middle, length = len(content) // 2, len(content) // 16
    content[middle : middle + length] = bytes(length)
    path.write_bytes(content)
    with Recording(path) as recording:
        (found,) = recording.clips(16000)
    assert 1 <= len(recording.damaged) <= 4
    assert not found[recording.damaged].any()
    assert np.abs(found - expected)[[0, 1, 2, 10, 11]].max() < 1e-6


@pytest.mark.parametrize("filler", ["zeros", "stale"])
def test_a_hole_in_an_mp3_is_named(tmp_path, filler):
    path = record(tmp_path / "a.mp3", samples=SOUND)
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 8192] = ENDINGS[filler][:8192]
    path.write_bytes(content)
    assert "not sound at 6 s" in probe(path).fault


def test_a_second_that_has_lost_a_quarter_of_its_sound_counts_as_damaged(tmp_path):
    path = record(tmp_path / "a.flac", samples=SOUND)
    content = bytearray(path.read_bytes())
    # This lies in a frame of 4,096 samples in the middle of the seventh second.
    content[len(content) * 52 // 100] ^= 0xFF
    path.write_bytes(content)
    with Recording(path) as recording:
        list(recording.clips(16000))
    assert recording.damaged == [6]


def test_a_long_flac_can_be_entered_anywhere(tmp_path):
    path = record(tmp_path / "a.flac", 60, 8000)
    starts = [40, 3, 59, 20]
    assert np.array_equal(clips(path, starts=starts), clips(path)[starts])


@pytest.mark.parametrize("part", [slice(20_000, 120_000), slice(-100_000, None)])
def test_frames_that_an_older_flac_left_behind_are_not_counted(tmp_path, part):
    older = record(tmp_path / "older.flac", 30).read_bytes()
    path = record(tmp_path / "a.flac", 12)
    expected = clips(path)
    path.write_bytes(path.read_bytes() + older[part])
    assert np.array_equal(clips(path), expected)


def test_an_ogg_that_begins_before_zero_is_cut_where_other_decoders_cut_it(real_audio):
    path = real_audio / "hive-entrance" / "2020-09-23-094845.ogg"
    samples, rate = soundfile.read(path, dtype="float32")
    second = samples[rate : 2 * rate].T
    (ours,) = next(read_clips(path, rate, starts=[1]))
    assert probe(path).frames == len(samples)
    assert min(np.abs(ours - each + each.mean()).max() for each in second) < 1e-4


def test_an_ogg_that_was_saved_from_a_running_stream_begins_with_its_sound(tmp_path):
    whole = record(tmp_path / "whole.ogg", samples=SOUND).read_bytes()
    pages = [b"OggS" + page for page in whole.split(b"OggS")[1:]]
    # A listener gets the two pages of headers, and then the stream from wherever it is.
    path = tmp_path / "a.ogg"
    path.write_bytes(b"".join(pages[:2] + pages[6:]))
    samples, _ = soundfile.read(path)
    assert probe(path).frames == len(samples) < len(SOUND) - 32000
    assert np.abs(clips(path)[3] - samples[48000:64000]).max() < 1e-3


@pytest.mark.parametrize("first_s", [0.5, 5])
def test_oggs_that_were_joined_are_as_long_as_their_parts(tmp_path, first_s):
    path = tmp_path / "a.ogg"
    path.write_bytes(b"".join(record(path, seconds).read_bytes() for seconds in (first_s, 6)))
    assert probe(path).duration_s == pytest.approx(first_s + 6, abs=0.05)

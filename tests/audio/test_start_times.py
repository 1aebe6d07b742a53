import pytest
import soundfile

from hivetone.audio.reading import probe
from hivetone.audio.start_times import parse_zone, read_starts, start_time
from hivetone.errors import InputError
from hivetone.progress import Progress
from tests.support.recordings import (
    add_chunk,
    chunk,
    encode,
    record,
    sound,
    stamp_as_audiomoth,
    stamp_with_guano,
)


def start(path, zone=None):
    found = start_time(path, zone and parse_zone(zone))
    return found and found.isoformat()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20260504_133000.WAV", "2026-05-04T13:30:00"),
        ("S4A01234_20260504_133000.wav", "2026-05-04T13:30:00"),
        ("24F3190361CAB2E8_20260504_133000.wav", "2026-05-04T13:30:00"),
        ("2026-05-04-133000_1.ogg", "2026-05-04T13:30:00"),
        ("hive 2026-05-04 13.30.00.flac", "2026-05-04T13:30:00"),
        ("20260504_133000-0001.wav", "2026-05-04T13:30:00"),
        ("20260504_133000_Zurich.wav", "2026-05-04T13:30:00"),
        ("20260504T133000Z.wav", "2026-05-04T13:30:00+00:00"),
        ("20260504T133000-0300_rec.wav", "2026-05-04T13:30:00-03:00"),
        ("Swift_20260504_133000(+0530).wav", "2026-05-04T13:30:00+05:30"),
        ("20260504_133000_UTC+2.wav", "2026-05-04T13:30:00+02:00"),
        ("20261304_133000.wav", None),
        ("20260504_0001.wav", None),
        ("04-05-2026_133000.wav", None),
        ("2026-05-14-apiary-15:20:40.wav", "2026-05-14T15:20:40"),
        ("2026-05-14_hive_3_15-20-40.wav", "2026-05-14T15:20:40"),
        ("2026-05-14 hive 12-15-20-40.wav", "2026-05-14T15:20:40"),
        ("20260514_north_152040.wav", "2026-05-14T15:20:40"),
        ("20260514_take_102040.wav", None),
        ("20260514_north_000123.wav", None),
        ("Hive1_31_05_2018_QueenBee_H1_audio___15_00_00.wav", "2018-05-31T15:00:00"),
        ("05-25-2026 13.30.00.m4a", "2026-05-25T13:30:00"),
        ("05.05.2026 13.30.00.m4a", "2026-05-05T13:30:00"),
        ("04May2026_133000.wav", "2026-05-04T13:30:00"),
        ("Memo May 4, 2026 at 1.30.00\u202fPM.m4a", "2026-05-04T13:30:00"),
        ("2026-05-04 at 12.30.00 AM.m4a", "2026-05-04T00:30:00"),
        ("2026-05-04 01.30.00 pm.m4a", "2026-05-04T13:30:00"),
        ("2026-5-4_9h05m07s.wav", "2026-05-04T09:05:07"),
        ("2026-05-04 13.30.wav", "2026-05-04T13:30:00"),
        ("2026-05-04_13h30_north.wav", "2026-05-04T13:30:00"),
        ("202605041330.wav", "2026-05-04T13:30:00"),
        ("20260504133000.wav", "2026-05-04T13:30:00"),
        ("13-30-00_2026-05-04.wav", "2026-05-04T13:30:00"),
        ("SM3_0+1_20260504$133000_000.wav", "2026-05-04T13:30:00"),
        ("20260504_133000-03.wav", "2026-05-04T13:30:00"),
        ("20260504_133000_WEST.wav", "2026-05-04T13:30:00"),
        ("20260504T133000+00.wav", "2026-05-04T13:30:00+00:00"),
        ("20260504T133000-03.wav", "2026-05-04T13:30:00-03:00"),
        ("20260504_133000+2.wav", "2026-05-04T13:30:00+02:00"),
        ("2026-05-04T13_30_00.250+05_30.wav", "2026-05-04T13:30:00+05:30"),
        ("2026-05-04T13-30-00-03-00.wav", "2026-05-04T13:30:00-03:00"),
        ("20260504_133000_-0400.wav", "2026-05-04T13:30:00-04:00"),
        ("20260504_133000-utc.wav", "2026-05-04T13:30:00+00:00"),
        ("20260504_133000_CEST.wav", "2026-05-04T13:30:00+02:00"),
        ("PXL_20260504_133000123.mp4", "2026-05-04T13:30:00+00:00"),
        ("69F89F58.WAV", "2026-05-04T13:30:00+00:00"),
        ("hive_1777901400.wav", "2026-05-04T13:30:00+00:00"),
        ("60000123.wav", None),
        ("20260504_133000_UTC_+2.wav", "2026-05-04T13:30:00+02:00"),
        ("20260504T133000,0\u221205.wav", "2026-05-04T13:30:00-05:00"),
        ("UTC_20260504_133000.wav", "2026-05-04T13:30:00+00:00"),
        ("20260504_133000_north_UTC.wav", "2026-05-04T13:30:00+00:00"),
        ("20260504_133000_north_UTC+2.wav", "2026-05-04T13:30:00"),
        ("2026-05-04_пасека_13-30-00.wav", "2026-05-04T13:30:00"),
        ("2026-05-04_001_13-30-00.wav", "2026-05-04T13:30:00"),
        ("2026-05-04-apiary-13:30.wav", "2026-05-04T13:30:00"),
        ("2026-05-04 (13 30 00).wav", "2026-05-04T13:30:00"),
        ("2026年05月04日13時30分00秒.wav", "2026-05-04T13:30:00"),
        ("25052026_133000.wav", "2026-05-25T13:30:00"),
        ("04052026_133000.wav", None),
    ],
)
def test_names(tmp_path, name, expected):
    (tmp_path / name).touch()
    assert start(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("stamp", "text", "expected"),
    [
        (stamp_as_audiomoth, "13:30:00 04/05/2026 (UTC)", "13:30:00+00:00"),
        (stamp_as_audiomoth, "13:30:00 04/05/2026 (UTC-3)", "13:30:00-03:00"),
        (stamp_as_audiomoth, "13:30:00 04/05/2026 (UTC-0:30)", "13:30:00-00:30"),
        (stamp_as_audiomoth, "13:30:00.250 04/05/2026 (UTC+5:45)", "13:30:00.250000+05:45"),
        (stamp_with_guano, "2026-05-04T13:30:00Z", "13:30:00+00:00"),
        (stamp_with_guano, "2026-05-04 13:30:00-4:00", "13:30:00-04:00"),
        (stamp_with_guano, "2026-05-04T13:30:00", "13:30:00+02:00"),
        (stamp_with_guano, "yesterday at 13:30", "01:01:01+02:00"),
    ],
)
def test_metadata_wins_over_the_name_and_keeps_its_own_zone(tmp_path, stamp, text, expected):
    path = stamp(record(tmp_path / "20260504_010101.wav", 1), text)
    assert start(path, "europe/berlin") == f"2026-05-04T{expected}"


def test_guano_after_the_samples_of_an_rf64(tmp_path):
    path = record(tmp_path / "a.wav", 1, format="RF64")
    path.write_bytes(path.read_bytes() + b"guan\x1e\0\0\0Timestamp:2026-05-04T13:30:00Z")
    assert start(path) == "2026-05-04T13:30:00+00:00"


def test_a_real_audiomoth_file_and_a_cut_that_only_quotes_one(real_audio):
    folder = real_audio / "formats" / "opensoundscape"
    assert start(folder / "metadata.wav") == "2020-04-04T10:25:00+00:00"
    assert start(folder / "audiomoth_gps.wav") == "2024-05-28T10:00:00+00:00"
    assert start(folder / "aru_1.wav") is None


@pytest.mark.parametrize("text", ["Europe/Berlim", "+25", "../zone", ""])
def test_an_unknown_zone_is_refused(text):
    with pytest.raises(InputError, match="not a time zone"):
        parse_zone(text)


@pytest.mark.parametrize("zone", ["(UTC) ", ""])
def test_audiomoths_comment_survives_in_a_flac(tmp_path, zone):
    path = tmp_path / "20260504_133000.flac"
    with soundfile.SoundFile(path, "w", 8000, 1) as file:
        file.comment = f"Recorded at 13:30:00 04/05/2026 {zone}by AudioMoth 0123456789ABCDEF"
        file.write([0.0] * 8000)
    assert start(path, "Europe/Berlin") == "2026-05-04T13:30:00+00:00"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (b"bext", bytes(320) + b"2026-05-0413:30:00" + bytes(264), "13:30:00+02:00"),
        (b"bext", bytes(320) + b"2026:05:0413-30-00" + bytes(264), "13:30:00+02:00"),
        (b"bext", bytes(320) + b"2026-5-4\0\000133000\0\0" + bytes(264), "13:30:00+02:00"),
        (b"bext", bytes(320) + b"0000-00-0000:00:00" + bytes(264), None),
        (b"wamd", b"\5\0\x19\0\0\0002026-05-04 13:30:00-04:00\6\0", "13:30:00-04:00"),
        (b"LIST", b"INFO" + chunk(b"ICRD", b"2026-05-04T13:30:00Z\0"), "13:30:00+00:00"),
        (b"LIST", b"INFO" + chunk(b"ICRD", b"2026-05-04\0"), None),
        (
            b"iXML",
            b"<BWF_ORIGINATION_TIME>13:30:00</><BWF_ORIGINATION_DATE>2026-05-04</>",
            "13:30:00+02:00",
        ),
    ],
    ids=range(8),
)
def test_other_recorders_chunks(tmp_path, name, content, expected):
    path = add_chunk(record(tmp_path / "TAKE0007.WAV", 1), name, content)
    assert start(path, "Europe/Berlin") == (expected and f"2026-05-04T{expected}")


def test_a_name_wins_over_the_date_on_which_an_editor_exported_the_file(tmp_path):
    path = record(tmp_path / "20260504_133000.wav", 1)
    add_chunk(path, b"bext", bytes(320) + b"2026-09-0120:00:00" + bytes(264))
    assert start(path) == "2026-05-04T13:30:00"


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"com.apple.quicktime.creationdate": "2026-05-04T13:30:00+0200"}, "13:30:00+02:00"),
        ({"creation_time": "2026-05-04T13:30:00Z"}, "13:30:00+00:00"),
        ({"creation_time": "2026-05-04T13:30:03Z", "com.android.version": "14"}, "13:30:00+00:00"),
    ],
)
def test_a_phones_stamp(tmp_path, tags, expected):
    assert start(encode(tmp_path / "a.mp4", "aac", sound(3), tags=tags)) == f"2026-05-04T{expected}"


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.m4a", "aac")])
def test_a_tag_that_is_not_utf_8_costs_neither_the_sound_nor_the_stamp(tmp_path, name, codec):
    tags = {"title": "Stock Sud", "date": "2026-05-04T13:30:00Z"}
    path = encode(tmp_path / name, codec, sound(3), tags=tags)
    before, after = path.read_bytes().split(b"Stock Sud")
    path.write_bytes(before + "Stock Süd".encode("latin-1") + after)
    assert (start(path), probe(path).seconds) == ("2026-05-04T13:30:00+00:00", 3)


def starts(*paths, clock_zone=None):
    notes = []
    progress = Progress()
    progress.note = notes.append
    found = read_starts(paths, parse_zone("Europe/Berlin"), clock_zone, progress)
    return found[paths[0]].isoformat(), notes


def test_a_lost_zone_comes_from_the_card_and_is_otherwise_never_assumed_silently(tmp_path):
    path = record(tmp_path / "20260504" / "20260504_133000.WAV", 1)
    stamp, (note,) = starts(path)
    assert (stamp, "clock_zone" in note) == ("2026-05-04T13:30:00+02:00", True)
    kept = stamp_as_audiomoth(
        record(path.with_stem("20260504_140000"), 1), "14:00:00 04/05/2026 (UTC)"
    )
    assert starts(path, kept) == ("2026-05-04T13:30:00+00:00", [])
    (tmp_path / "CONFIG.TXT").write_bytes(b"Device ID : 24F3\r\nTime zone      : UTC-3\r\n")
    assert starts(path) == ("2026-05-04T13:30:00-03:00", [])
    assert starts(path, clock_zone=parse_zone("+1")) == ("2026-05-04T13:30:00+01:00", [])


def test_other_names_on_a_card_settle_the_order_of_day_and_month(tmp_path):
    paths = [record(tmp_path / f"{day}-05-2026_13-30-00.wav", 1) for day in ("04", "25")]
    assert starts(*paths)[0] == "2026-05-04T13:30:00+02:00"


def test_a_clock_that_was_never_set_gives_no_time(tmp_path):
    assert start(record(tmp_path / "19700101_000512.WAV", 1)) is None


def test_a_name_with_a_zone_wins_over_metadata_without_one(tmp_path):
    path = stamp_with_guano(record(tmp_path / "20260504T133000Z.wav", 1), "2026-05-04T13:30:00")
    assert start(path, "Europe/Berlin") == "2026-05-04T13:30:00+00:00"


def test_a_daily_folder_gives_the_date_of_a_name_that_is_a_time(tmp_path):
    assert start(record(tmp_path / "20260504" / "133000.WAV", 1)) == "2026-05-04T13:30:00"
    assert start(record(tmp_path / "20260504" / "000012.WAV", 1)) is None

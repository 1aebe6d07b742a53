"""Other tools' label files, classes that overlap, and classes of the user's own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.dataset.labels import load_labelled
from hivetone.errors import InputError
from hivetone.model.classes import STANDARD
from tests.support.recordings import record

HORNETS = STANDARD.with_own(["Hornet", "=Wespe ä"])


def load(folder, name, text, **options):
    (folder / name).write_text(text, encoding="utf-8")
    return load_labelled([folder], allow_none=True, **options)


def spans(dataset):
    return [(item.label, item.span.start_s, item.span.end_s) for item in dataset.recordings]


@pytest.fixture
def workers(tmp_path):
    """A folder whose name would label its recording."""
    return record(tmp_path / "workers" / "2018 hive.wav", 9, 8000).parent


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("2018 hive.csv", '"start","end","label"\n1,3,"drone"\n4.5,6,"other"\n'),
        ("2018 hive.wav.TSV", "onset\toffset\tevent_label\n1\t3\tdrone\n4.5\t6\tnoise\n"),
        ("2018 hive_labels.csv", "Label;Start;Duration\ndrone;1;2\nother;4,5;1,5\n"),
        ("2018 hive.csv", "start,duration,tag\n0:01.000,0:02.0,drone\n0:04.500,1.5,other\n"),
        ("2018 hive.csv", "1,3,drone\n4.5,6,other\n"),
        ("2018 hive.lab", "2018 hive\n1\t3\tdrone\n4.5\t6\tnobee\n.\n\n"),
        ("2018 hive.lab", "1.0 3.0 drone\n4.5  6 no bee\n"),
        ("2018 hive.txt", "1.0 3.0 drone\n4.5 6 other\n"),
        (
            "2018 hive.BirdNET.results.csv",
            "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
            "1,3,Apis,drone,0.9,C:\\old\\name.wav\n4.5,6,Noise,Noise,0.8,C:\\old\\name.wav\n",
        ),
        (
            "labels.csv",
            "filepath,start,end,scientific_name,common_name\n"
            "/x/2018 hive.wav,1,3,Apis,drone\n/x/2018 hive.wav,4.5,6,,other\n",
        ),
        (
            "labels.csv",
            "INDIR,FOLDER,IN FILE*,CHANNEL,OFFSET,DURATION,Dur,TIME,AUTO ID*,MANUAL ID\n"
            "D:\\in,workers,2018 hive.wav,0,1,2,7,13:00:00,noise,drone\n"
            "D:\\in,workers,2018 hive.wav,0,4.5,1.5,7,13:00:00,drone,noise\n",
        ),
        (
            "labels.csv",
            '"sound.files","selec","start","end","species"\n'
            '"2018 hive.wav",1,1,3,"drone"\n"2018 hive.wav",2,4.5,6,"other"\n',
        ),
    ],
)
def test_other_tools_labels_win_over_the_folders_name(workers, name, text):
    dataset = load(workers, name, text)
    assert spans(dataset) == [("drone", 1, 3), ("other", 4.5, 6)]
    assert not dataset.left_out_notes()
    assert spans(load_labelled([workers / name])) == spans(dataset)


def test_kaleidoscopes_folder_tells_two_cards_apart(tmp_path):
    record(tmp_path / "north/a.wav"), record(tmp_path / "south/a.wav")
    text = "FOLDER,IN FILE,OFFSET,DURATION,MANUAL ID\nsouth,a.wav,0,1,drone\nnorth,a.wav,0,1,bee\n"
    found = load(tmp_path, "labels.csv", text).recordings
    assert [(item.path.parent.name, item.label) for item in found] == [
        ("south", "drone"),
        ("north", "worker"),
    ]


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        (".TextGrid", 'File type = "ooTextFile"\n'),
        (".svl", "<sv></sv>"),
        (".lab", "something else\n"),
        (".json", '[{"start": 1, "end": 3, "label": "Drohne"}]'),
        (".srt", "1\n00:00:01,000 --> 00:00:03,000\ndrone\n"),
        (".xlsx", "PK"),
        (".csv", "drone,1,3\n"),
        (".csv", "Label,Anfang,Ende\nDrohne,1,3\n"),
        (".csv", "who,start,end\nDrohne,1,3\n"),
        (".txt", "0:01-0:03 drone\n"),
    ],
)
def test_labels_that_cannot_be_read_never_give_way_to_the_name(workers, ending, text):
    dataset = load(workers, f"2018 hive{ending}", text)
    assert not dataset.recordings
    assert f"2018 hive{ending}. Their recordings are left out" in dataset.missed_labels()[0]


@pytest.mark.parametrize(
    ("ending", "text"),
    [(".txt", "Sunny at 14:00, 21 degrees, lots of bees\n"), (".json", '{"gain": 3}')],
)
def test_notes_beside_a_recording_leave_its_name_in_force_and_are_named(workers, ending, text):
    dataset = load(workers, f"2018 hive{ending}", text)
    assert [item.label for item in dataset.recordings] == ["worker"]
    assert ending in dataset.left_out_notes()[0]


@pytest.mark.parametrize(
    ("rows", "expected", "contradicted"),
    [
        ("0 9 other,3 5 bee", [("other", 0, 3), ("worker", 3, 5), ("other", 5, 9)], 0),
        ("0 9 bee,3 3 drone", [("worker", 0, 2.5), ("drone", 3, 3), ("worker", 3.5, 9)], 0),
        (
            "0 9 other,1 8 bee,1 4 drone",
            [("other", 0, 1), ("drone", 1, 4), ("worker", 4, 8), ("other", 8, 9)],
            0,
        ),
        ("0 9 drone,3 5 other", [("drone", 0, 3), ("drone", 5, 9)], 2),
        ("0 5 bee,3 9 drone", [("worker", 0, 3), ("drone", 5, 9)], 2),
        ("0 4.25 bee,4 9 drone", [("worker", 0, 4), ("drone", 4.25, 9)], 2),
        ("1 4 bee,1 4 drone", [], 2),
    ],
)
def test_time_that_two_classes_share(workers, rows, expected, contradicted):
    dataset = load(workers, "2018 hive.lab", rows.replace(",", "\n"))
    assert (spans(dataset), len(dataset.contradicted)) == (expected, contradicted)


@given(
    st.lists(
        st.tuples(st.integers(0, 30), st.integers(1, 9), st.sampled_from(STANDARD.names)),
        min_size=1,
        max_size=8,
    )
)
def test_no_second_counts_twice_or_as_noise_under_a_bee(tmp_path_factory, rows):
    folder = tmp_path_factory.getbasetemp() / "overlaps"
    if not folder.exists():
        record(folder / "a.wav", 40, 2000)
    text = "".join(f"{start}\t{start + length}\t{label}\n" for start, length, label in rows)
    seen = set()
    for label, start_s, end_s in spans(load(folder, "a.txt", text)):
        for second in range(int(start_s), int(end_s)):
            marked = {name for start, length, name in rows if start <= second < start + length}
            assert second not in seen
            assert label == max(marked, key=("other", "worker", "drone").index)
            seen.add(second)


def test_declared_classes_hold_in_names_folders_and_tables(tmp_path):
    for name in ("hornet_1.wav", "HORNETS/a.wav", "t/b.wav", "t/c.wav", "frelon 2.wav"):
        record(tmp_path / name, 1, 2000)
    text = "file,label\nb.wav,'=wespe Ä\nc.wav,hornet\n"
    found = load(tmp_path, "t/labels.csv", text, classes=HORNETS, labels={"frelon": "hornet"})
    assert sorted(item.label for item in found.recordings) == ["=Wespe ä", *["Hornet"] * 4]
    with pytest.raises(InputError, match="'hornet' is none of worker, drone, other or unsure"):
        load(tmp_path, "t/labels.csv", "file,label\nc.wav,hornet\n")


def test_a_declared_class_wins_over_a_built_in_synonym(tmp_path):
    record(tmp_path / "noise_1.wav", 1, 2000)
    (item,) = load_labelled([tmp_path], classes=STANDARD.with_own(["noise"])).recordings
    assert item.label == "noise"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("2018 hive_anna.txt", "1\t3\tdrone\n"),
        ("../labels/2018 hive.lab", "1\t3\tdrone\n"),
        ("2018 hive.rttm", "SPEAKER 2018_hive 1 1.0 2.0 <NA> <NA> drone <NA>\n"),
        ("2018 hive.txt", "drone\n"),
    ],
)
def test_labels_that_are_not_read_keep_the_folders_name_from_counting(workers, name, text):
    (workers.parent / "labels").mkdir()
    (workers / name).write_text(text)
    other = record(workers / "2018 hive2.wav", 1, 8000)
    other.with_suffix(".md5").write_text("12 34 2018 hive2.wav\n")
    dataset = load_labelled([workers.parent])
    assert [item.path for item in dataset.recordings] == [other]
    assert len(dataset.missed_labels()) == 1


@pytest.mark.parametrize(
    ("headings", "cells"),
    [("t0,t1", ["1,3"]), ("time,duration", ["1.5,2"]), ("von,bis", ["1,3", "5,6"])],
)
def test_spans_under_strange_headings_never_label_the_whole_file(workers, headings, cells):
    rows = "".join(f"2018 hive.wav,{each},drone\n" for each in cells)
    with pytest.raises(InputError, match="spans are needed in seconds"):
        load(workers, "labels.csv", f"file,{headings},label\n{rows}")


def test_kaleidoscopes_table_of_whole_files(workers):
    table = "FOLDER,IN FILE,MANUAL ID\nworkers,2018 hive.wav,drone\n"
    assert [item.label for item in load(workers.parent, "labels.csv", table).recordings] == [
        "drone"
    ]

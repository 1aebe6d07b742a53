import unicodedata

import numpy as np
import pytest

from hivetone.audio.reading import Span, probe, read_clips
from hivetone.dataset.labels import load_labelled
from hivetone.errors import InputError
from tests.support.recordings import record

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tAnnotation\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def labels(*data, **options):
    return {item.path.name: item.label for item in load_labelled(data, **options).recordings}


def heard(item):
    return next(read_clips(item.path, 16000, starts=item.span.clip_starts(probe(item.path))))


def spans(*data, **options):
    found = load_labelled(data, **options).recordings
    return [(item.label, item.span.start_s, item.span.end_s) for item in found]


def test_a_name_wins_over_the_nearest_folder(tmp_path):
    data = tmp_path / "drones" / "data"
    touch(data, "bees/drone_1.wav", "Workers/2026/a.wav", "bees/NOISE/b.wav", "Drones7.WAV")
    touch(data, "beehive3.wav", "bee sounds/c.wav", "otherwise.wav", "unsure/d.wav")
    assert labels(data) == {
        "drone_1.wav": "drone",
        "a.wav": "worker",
        "b.wav": "other",
        "Drones7.WAV": "drone",
    }
    dataset = load_labelled([data])
    assert {path.name for path in dataset.unlabelled} == {"beehive3.wav", "c.wav", "otherwise.wav"}
    assert dataset.unsure == 1
    assert labels(data / "Workers") == labels(data / "Workers", data / "Workers/2026/..")


def test_own_words_hold_in_names_folders_and_tables(tmp_path):
    folder = unicodedata.normalize("NFD", "Ouvrière")
    touch(tmp_path, f"{folder}/a.wav", "faux_bourdon_2.wav", "bee_1.wav", "t/b.wav", "t/c.wav")
    write(tmp_path / "t/Labels.CSV", "file,label\nb.wav,Faux-bourdon\nc.wav,frelon\n")
    words = {"ouvrière": "worker", "faux bourdon": "Drone", "bee": "other", "frelon": "unsure"}
    assert labels(tmp_path, labels=words) == {
        "a.wav": "worker",
        "faux_bourdon_2.wav": "drone",
        "bee_1.wav": "other",
        "b.wav": "drone",
    }
    with pytest.raises(InputError, match="Did you mean 'drone'"):
        labels(tmp_path, labels={"x": "dron"})


def test_a_table_is_the_only_word_on_its_folder(tmp_path):
    touch(tmp_path, "drone_1.wav", "more/drone_2.wav", "c.wav", "d.wav")
    write(tmp_path / "labels.csv", "file,label\ndrone_1.wav,worker\nc.wav,unsure\nd.wav,\n")
    dataset = load_labelled([tmp_path])
    assert [item.label for item in dataset.recordings] == ["worker"]
    assert {path.name for path in dataset.unlabelled} == {"drone_2.wav", "d.wav"}
    assert dataset.unsure == 1


@pytest.mark.parametrize(
    "name",
    [r"Été\a.wav", r".\ÉTÉ\A.WAV", r"C:\Users\me\data\Été\a.wav", "/Volumes/SD/Été/a.wav", "Été/a"],
)
def test_paths_from_another_computer(tmp_path, name):
    touch(tmp_path, "Été/a.wav", "a.wav")
    table = write(tmp_path / "t.csv", f"My bees\n\nFile Name;Label\n{name};Drones\n;\n")
    (item,) = load_labelled([table]).recordings
    assert item.path.samefile(tmp_path / "Été/a.wav")
    assert item.label == "drone"


def test_groups_come_from_the_chosen_column_or_else_from_group(tmp_path):
    touch(tmp_path, "a.wav", "b.wav", "c.wav")
    sites = write(tmp_path / "s.csv", "file,label,Hive Site\na.wav,bee,north\nc.wav,bee,\n")
    groups = write(tmp_path / "g.csv", "file,label,group\nb.wav,noise,7\n")
    found = load_labelled([sites, groups], group_by="hive site").recordings
    assert [item.group for item in found] == ["north", None, "7"]
    with pytest.raises(InputError, match="Did you mean 'hive_site'"):
        load_labelled([sites], group_by="hivesite")


@pytest.mark.parametrize("own_group", ["", "monday"])
def test_a_reviewed_clip_shares_a_group_with_its_recording(tmp_path, own_group):
    touch(tmp_path, "long.wav", "clip.wav")
    source = (tmp_path / "long.wav").resolve().as_posix()
    rows = f"file,label,group\nlong.wav,worker,{own_group}\nclip.wav,drone,{source}\n"
    found = load_labelled([write(tmp_path / "t.csv", rows)]).recordings
    assert {item.group for item in found} == {own_group or source}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bee.txt", "0.5\t2.5\tworker\n\\\t100.0\t900.0\n4.000000\t4.400000\tDrone\n5\t6\t\n"),
        (
            "bee_labels.TXT",
            "0,500000\t2,500000\tworker\r\n\r\n4,000000\t4,400000\tdrone (0.93)\r\n",
        ),
        (
            "bee.Table.1.selections.txt",
            RAVEN + "2\tWaveform 1\t1\t4\t4.4\t0\tdrone\n2\tSpectrogram 1\t1\t4\t4.4\t0\tdrone\n"
            "1\tSpectrogram 1\t1\t0.5\t2.5\t0\tbee\n",
        ),
        (
            "labels.csv",
            "file;start_s;end_s;label\nbee.wav;0,5;2,5;worker\nbee.wav;0:00:04;4,4;drone",
        ),
    ],
)
def test_every_kind_of_table_gives_the_same_spans(tmp_path, name, text):
    path = record(tmp_path / "bee.wav", 6)
    write(tmp_path / name, text)
    assert spans(tmp_path) == [("worker", 0.5, 2.5), ("drone", 4, 4.4)]
    found = [heard(item) for item in load_labelled([tmp_path]).recordings]
    assert np.array_equal(
        np.concatenate(found), next(read_clips(path, 16000, starts=[0.5, 1.5, 3.7]))
    )


def test_notes_beside_a_recording_are_not_labels(tmp_path):
    touch(tmp_path, "drone.wav", "drone.2.wav")
    write(tmp_path / "drone.txt", "Sunny, 21 degrees\n")
    write(tmp_path / "drone.2.txt", "0\t1\tworker\n")
    assert labels(tmp_path) == {"drone.wav": "drone", "drone.2.wav": "worker"}
    assert labels(tmp_path / "drone.2.wav") == {"drone.2.wav": "worker"}


def test_a_raven_table_of_several_files_counts_from_each_file(tmp_path):
    record(tmp_path / "a.wav"), record(tmp_path / "b.wav")
    header = "Selection\tBegin Time (s)\tEnd Time (s)\tBegin Path\tFile Offset (s)\tSpecies\n"
    table = write(
        tmp_path / "all.txt",
        header + "1\t1\t2\tD:\\a.wav\t1\tbee\n2\t3.5\t5\tD:\\b.wav\t0.5\tdrone",
    )
    found = load_labelled([table]).recordings
    assert [(item.path.name, item.span) for item in found] == [
        ("a.wav", Span(1, 2)),
        ("b.wav", Span(0.5, 2)),
    ]
    write(table, table.read_text(encoding="utf-8").replace("File Offset", "Other"))
    with pytest.raises(InputError, match="lacks File Offset"):
        load_labelled([table])


def test_overlaps_of_one_class_count_once_and_a_slip_of_the_mouse_is_no_conflict(tmp_path):
    record(tmp_path / "a.wav", 6)
    write(tmp_path / "a.txt", "0\t2\tbee\n1\t3\tbee\n1.2\t1.4\tbee\n2.98\t5\tdrone\n")
    assert spans(tmp_path) == [("worker", 0, 3), ("drone", 2.98, 5)]


def test_the_second_around_a_short_span_keeps_clear_of_another_class(tmp_path):
    path = record(tmp_path / "a.wav", 9)
    write(tmp_path / "a.txt", "0\t2\tdrone\n2\t2.2\tbee\n5\t6\tdrone\n6\t6.3\tbee\n6.3\t8\tdrone\n")
    workers = [item for item in load_labelled([tmp_path]).recordings if item.label == "worker"]
    assert len(workers) == 1
    assert load_labelled([tmp_path]).left_out_notes() == [
        "Short spans left out as too close to another class: 1"
    ]
    assert np.array_equal(
        heard(workers[0]),
        next(read_clips(path, 16000, starts=[2])),
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.wav,dorne,,", "row 3.*'dorne'.*Did you mean 'drone'.*which class"),
        ("gone.wav,drone,,", "row 3: there is no file gone.wav"),
        (",drone,,", "row 3 names no file"),
        ("b.wav,drone,,\nb.wav,bee,,", "All of b.wav is drone in .*row 3, and worker in .*row 4"),
        ("a.wav,drone,3,2", "row 3 runs from 3 to 2 s"),
        ("a.wav,drone,-1,0", "row 3 runs from -1"),
        ("a.wav,drone,2,", "row 3 has only one"),
        ("a.wav,drone,2000,3000", "row 3.*lasts 3 s"),
        ("C:/one/b.wav,drone,,\nC:/two/b.wav,drone,,", "row 4: there is no file"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, rows, message):
    record(tmp_path / "a.wav"), record(tmp_path / "b.wav")
    write(tmp_path / "labels.csv", f"file,label,start_s,end_s\na.wav,worker,0,2\n{rows}\n")
    with pytest.raises(InputError, match=message):
        load_labelled([tmp_path])


@pytest.mark.parametrize("text", ["0\t1\tbee\n1 2 drone\n", "\n1 2 drone\n2\t3\tbee\n"])
def test_a_broken_row_of_audacity_is_not_passed_over(tmp_path, text):
    record(tmp_path / "a.wav")
    write(tmp_path / "a.txt", text)
    with pytest.raises(InputError, match=r"a\.txt, row 2"):
        load_labelled([tmp_path])


def test_spans_under_other_headings_never_label_the_whole_file(tmp_path):
    record(tmp_path / "a.wav")
    table = write(tmp_path / "t.csv", "filename,onset,offset,class\na.wav,1,2,bee\n")
    assert spans(table) == [("worker", 1, 2)]
    with pytest.raises(InputError, match="start_ms, and spans are needed in seconds"):
        load_labelled([write(table, "file,start_ms,end_ms,label\na.wav,1000,2000,bee\n")])


def test_no_label_at_all_is_an_error(tmp_path):
    touch(tmp_path, "a.wav")
    with pytest.raises(InputError, match="1 recordings have no label"):
        load_labelled([tmp_path])
    assert load_labelled([tmp_path], allow_none=True).unlabelled == [tmp_path / "a.wav"]


@pytest.mark.parametrize(
    "headings",
    ["From,To", "xmin,xmax", "Start (h:mm:ss),End (h:mm:ss)", "t_start,t_end"],
)
def test_more_headings_of_spans(tmp_path, headings):
    record(tmp_path / "a.wav")
    table = write(tmp_path / "t.csv", f"file,label,{headings}\na.wav,bee,1,0:00:02\n")
    assert spans(table) == [("worker", 1, 2)]


@pytest.mark.parametrize(
    "headings",
    ["Start (mm:ss),End (mm:ss)", "call_start,call_end", "clipstart,duration", "time_s,x"],
)
def test_headings_that_look_like_spans_are_refused(tmp_path, headings):
    record(tmp_path / "a.wav")
    with pytest.raises(InputError, match="spans are needed in seconds"):
        load_labelled([write(tmp_path / "t.csv", f"file,label,{headings}\na.wav,bee,1,2\n")])
    dates = write(tmp_path / "t.csv", "file,label,start_date,end_date\na.wav,bee,May,June\n")
    assert labels(dates) == {"a.wav": "worker"}


@pytest.mark.parametrize(
    "text",
    [
        "0,5;2,5;drone\n",
        "0.5,2.5,drone\n\\,100,900\n,,\n",
        '"0.5"\t"2.5"\t"drone"\n',
        "Hive 3\n\t5.0E-01\t2.5\tdrone\n",
    ],
)
def test_audacity_labels_that_a_spreadsheet_saved_again(tmp_path, text):
    record(tmp_path / "bee.wav")
    labelled = write(tmp_path / "bee.txt", text)
    assert spans(tmp_path) == spans(labelled) == [("drone", 0.5, 2.5)]


@pytest.mark.parametrize("start", ["", "#VALUE!", "n/a", "about 1"])
def test_a_broken_first_row_of_audacity_is_no_title(tmp_path, start):
    record(tmp_path / "a.wav")
    write(tmp_path / "a.txt", f"{start}\t1\tdrone\n2\t3\tbee\n")
    with pytest.raises(InputError, match=r"a\.txt, row 1"):
        load_labelled([tmp_path])


def test_readings_beside_a_recording_are_not_labels(tmp_path):
    touch(tmp_path, "drone.wav")
    write(tmp_path / "drone.txt", "time,temperature,humidity\n13:30,21.5,60\n")
    assert labels(tmp_path) == {"drone.wav": "drone"}


def test_a_raven_table_named_after_one_file_may_select_in_the_next(tmp_path):
    folder = tmp_path / "workers"
    record(folder / "a.wav"), record(folder / "b.wav")
    header = "Selection\tBegin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tAnnotation\n"
    table = write(folder / "a.Table.1.selections.txt", header + "1\t4\t9\tb.wav\t1\tdrone\n")
    (item,) = load_labelled([folder]).recordings
    assert (item.path.name, item.label, item.span) == ("b.wav", "drone", Span(1, 3))
    write(table, header + "1\t1\t2\tits old name.wav\t1\tdrone\n")
    assert labels(folder) == {"a.wav": "drone", "b.wav": "worker"}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["bee,0,9", "unsure,2,4", "unsure,3,5", "unsure,5.5,7"], [(0, 2), (7, 9)]),
        (["bee,,", "unsure,3,3", "unsure,7,8.5"], [(0, 2.5), (3.5, 7)]),
        (["bee,0,3", "unsure,2.98,5", "bee,5,5.4"], [(0, 3), (5, 5.4)]),
        (["bee,1,3", "unsure,,"], []),
    ],
)
def test_unsure_audio_inside_a_label_is_left_out(tmp_path, rows, expected):
    record(tmp_path / "a.wav", 9)
    text = "file,label,start_s,end_s\n" + "".join(f"a.wav,{row}\n" for row in rows)
    found = spans(write(tmp_path / "t.csv", text), allow_none=True)
    assert found == [("worker", *span) for span in expected]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Labels 1.txt", "0\t1\tdrone\n"),
        ("may.selections.txt", RAVEN),
        ("labels (1).csv", "file,label\n"),
        ("labels.xlsx", "PK"),
    ],
)
def test_labels_that_nothing_reads_are_named(tmp_path, name, text):
    touch(tmp_path, "a.wav")
    write(tmp_path / "CONFIG.TXT", "Sample rate (Hz) : 48000\n")
    table = write(tmp_path / name, text)
    with pytest.raises(InputError, match="not read: 1"):
        load_labelled([tmp_path])
    touch(tmp_path, "bee.wav")
    assert str(table) in load_labelled([tmp_path]).left_out_notes()[-1]


def test_two_spellings_of_a_name_are_one_file(tmp_path):
    record(tmp_path / "a.wav")
    rows = "file,label,start_s,end_s\nA.WAV,bee,0,1\na,drone,2,3\n"
    write(tmp_path / "labels.csv", rows)
    assert spans(tmp_path) == [("worker", 0, 1), ("drone", 2, 3)]
    assert not load_labelled([tmp_path]).left_out_notes()


def test_selections_without_a_label_are_named_and_can_be_given_one(tmp_path):
    record(tmp_path / "a.wav")
    write(tmp_path / "a.txt", RAVEN + "1\tSpectrogram 1\t1\t1\t2\t0\t\n")
    with pytest.raises(InputError, match=r"empty label: 1, such as .*a\.txt, row 2"):
        load_labelled([tmp_path])
    assert spans(tmp_path, labels={"": "drone"}) == [("drone", 1, 2)]


def test_damaged_labels_do_not_leave_the_name_to_label_the_file(tmp_path):
    touch(tmp_path, "bee.wav")
    write(tmp_path / "bee.txt", "0\t1\tdrone\n1\t2\tdr\0\0\0")
    with pytest.raises(InputError, match=r"bee\.txt is not a text table"):
        load_labelled([tmp_path])

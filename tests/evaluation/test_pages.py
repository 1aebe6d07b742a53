import csv
import io
import re
from itertools import product
from urllib.parse import unquote

import numpy as np
import pytest

from hivetone.audio.synthetic import write_flights
from hivetone.model.classes import DRONE, WORKER
from hivetone.model.file import load_model
from hivetone.training.study import random_split
from tests.support.browser import chromium
from tests.support.commands import run, run_json
from tests.support.origins import files_of_each, origins_from
from tests.support.recordings import record

MARKUP = "<script>alert(1)</script> & {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """The page and the JSON of a study whose groups have markup in their names."""
    folder = tmp_path_factory.mktemp("study")
    paths = write_flights(folder, labels=("worker", "drone", "other"), files=4, seconds=20)
    rows = [f"{p.name},{p.stem[:-2]},{MARKUP.replace('/', '')} {p.stem[-1]}" for p in paths]
    (folder / "labels.csv").write_text("\n".join(["file,label,group", *rows]), encoding="utf-8")
    page = folder / "study.html"
    return page, run_json("study", folder, "-o", page, "--seeds", 2)


def test_the_study_sets_its_tables_beside_the_published_ones(studied):
    page, result = studied
    assert result["clips"] == 160
    assert [len(result[f"table_{n}"]) for n in (1, 2, 3)] == [11, 10, 3]
    assert result["table_1"][5]["published"] == {"features": 69, "aic": 536.2, "bic": 542.4}
    kept = [row["measured"]["held_out"]["features"]["mean"] for row in result["table_1"]]
    assert 0 < kept[0] < kept[-1]
    text = page.read_text(encoding="utf-8")
    for row in result["table_2"] + result["table_3"]:
        assert f"{row['published']['accuracy']:.2f}" in text
        for way, tested in (("random", [2 * 32, 2 * 80]), ("held_out", [2 * 20, 2 * 20])):
            (right, false), (missed, found) = row["confusion"][way]
            assert [right + false, missed + found] == tested
            means = {name: spread["mean"] for name, spread in row["measured"][way].items()}
            assert means["accuracy"] == pytest.approx(100 * (right + found) / sum(tested))
            assert means["recall"] == pytest.approx(100 * found / tested[1])
            for name, pooled in (
                ("precision", found + false),
                ("f1", found + (false + missed) / 2),
            ):
                spread = row["measured"][way][name]
                assert spread["low"] - 1e-9 <= 100 * found / pooled <= spread["high"] + 1e-9
            assert means["false_positive_rate"] == pytest.approx(100 * false / tested[0])
            assert f"{means['accuracy']:.1f}" in text
    assert any(
        row["measured"]["random"]["f1"]["low"] < row["measured"]["random"]["f1"]["high"]
        for row in result["table_2"]
    )
    assert result["table_3"][0]["measured"]["held_out"]["recall"]["mean"] > 80


def test_the_published_balanced_accuracy_agrees_with_the_rate_in_the_papers_text(studied):
    page, result = studied
    rates = [row["published"]["false_positive_rate"] for row in result["table_2"][3:6]]
    assert rates == pytest.approx([0.6] * 3, abs=0.03)
    assert result["table_2"][4]["published"]["balanced_accuracy"] == pytest.approx(92.46, abs=0.02)
    assert "Published<strong>92.5 %" in page.read_text(encoding="utf-8")


def test_the_findings_about_features_are_compared(studied):
    result = studied[1]
    kept = [
        (row["published"], row["measured"]["held_out"]["mean"]) for row in result["kept_features"]
    ]
    assert [printed for printed, _ in kept] == [29, 29, 29, 7, 31, 26, 12]
    assert kept[0][1] == result["table_1"][1]["measured"]["held_out"]["features"]["mean"]
    assert sum(count for _, count in kept[4:]) == 69
    gains = {row["name"]: row for row in result["eighty_features"]}
    assert (gains["accuracy"]["published"], gains["recall"]["published"]) == (12.93, 1.32)
    selected, first = (
        row["measured"]["random"]["accuracy"]["mean"]
        for row in (result["table_2"][5], result["table_3"][1])
    )
    assert gains["accuracy"]["measured"]["random"]["mean"] == pytest.approx(selected - first)
    halved, at_half = (result["table_1"][row]["measured"]["random"] for row in (1, 3))
    assert halved["features_at_half_alpha"] == at_half["features"]


def test_hivetones_models_are_scored_on_the_same_tests(studied):
    paper, *others = studied[1]["models"]
    assert paper["measured"] == studied[1]["table_2"][4]["measured"]["held_out"]
    assert [row["name"] for row in others] == ["field", "starter"]
    assert all(row["measured"]["balanced_accuracy"]["mean"] > 65 for row in others)


def test_each_table_of_the_study_is_offered_as_csv(studied):
    page, result = studied
    text = page.read_text(encoding="utf-8")
    files = dict(re.findall(r'download="(.*?)" href="data:text/csv;charset=utf-8,(.*?)"', text))
    assert len(files) == text.count("<table>")
    row = list(csv.DictReader(io.StringIO(unquote(files["table-2-drone-recall.csv"]))))[4]
    recall = result["table_2"][4]["measured"]["held_out"]["recall"]
    assert (row["features"], row["published"]) == ("69", "85.52")
    assert float(row["held out low"]) == pytest.approx(recall["low"], abs=1e-3)
    assert f"<strong>{page.parent.name}</strong>, 8 files" in text
    assert "end at 6720" in text


def test_names_stay_text(studied):
    text = studied[0].read_text(encoding="utf-8")
    assert "&lt;script&gt;" in text
    assert "{{ 7 * 7 }}" in text
    assert "<script" not in text


def test_the_random_split_changes_with_the_seed_and_tests_no_training_worker():
    origins = origins_from(files_of_each(2, 50))
    train, test = random_split(origins, 0)
    assert set(origins.labels[np.intersect1d(train, test)]) == {DRONE}
    assert np.count_nonzero(origins.labels[test] == WORKER) == 40
    assert test.tolist() != random_split(origins, 1)[1].tolist()


def test_the_report_holds_the_figures_of_its_model(bees):
    model = load_model(bees / "model.json")
    held_out = model.training["held_out"]
    text = (bees / "report.html").read_text(encoding="utf-8")
    assert model.id in text
    assert held_out["split"].split(".")[0] in text
    assert f"{held_out['balanced_accuracy']['value'] * 100:.1f} %" in text
    assert "always worker" in text
    assert f"drone below {held_out['baselines']['pitch']['threshold_hz']:.0f} Hz" in text


def test_pages_are_whole_and_fit_a_phone_and_a_tablet(bees, studied, tmp_path):
    with chromium(tmp_path) as browser:
        for width, page in product((360, 768), (bees / "report.html", studied[0])):
            screen = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": True}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            text = page.read_text(encoding="utf-8")
            assert set(re.findall(r'(?:src|href)="(\w*)', text)) == {"data"}
            browser.get(page.as_uri())
            widths, too_wide = browser.execute_script(
                """return [
                    [...document.images].map(image => image.naturalWidth),
                    [...document.querySelectorAll("html, .scroll")]
                        .filter(box => box.scrollWidth > box.clientWidth).length]"""
            )
            assert len(widths) >= 8
            assert all(widths)
            assert not too_wide


def test_a_study_replaces_only_a_study(bees):
    before = (bees / "report.html").read_bytes()
    assert "exists" in run("study", bees / "new", "-o", bees / "report.html", status=2).output
    assert (bees / "report.html").read_bytes() == before


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["worker_1", "worker_2", "drone_1"], "Too few recordings"),
        (["noise_1"], "Add worker and drone"),
        (["worker_1", "worker_2", "drone_1", "drone_2"], "kept no feature"),
    ],
)
def test_audio_that_cannot_be_studied_leaves_no_page(tmp_path, names, message):
    for name in names:
        record(tmp_path / f"{name}.wav", samples=np.zeros(48000))
    page = tmp_path / "study.html"
    assert message in run("study", tmp_path, "-o", page, "--seeds", 1, status=2).output
    assert not page.exists()

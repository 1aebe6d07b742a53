import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from hivetone.audio.reading import AudioInfo, read_clips
from hivetone.audio.synthetic import write_flights
from hivetone.classifying.results import SECOND, Classified
from hivetone.classifying.shortlist import Shortlist
from hivetone.dataset.labels import load_labelled
from hivetone.model.classes import DRONE
from tests.support.browser import chromium
from tests.support.commands import run, run_json
from tests.support.recordings import record


def listed(page):
    return json.loads(re.search(r'application/json">(.*)</script>', page.read_text("utf-8"))[1])


def test_the_shortlist_is_the_likeliest_drones_and_then_the_most_doubtful():
    shortlist = Shortlist(6)
    drones = {"a": {3: 0.99, 4: 0.98, 25: 0.7}, "b": {12: 0.9, 30: 0.01}}
    doubts = {"a": {40: 0.02}, "b": {41: 0.03, 42: 0.04}}
    for name in "ab":
        seconds = np.zeros(60, SECOND)
        seconds["margin"] = 1
        seconds["label"][list(drones[name])] = DRONE
        for second, margin in (drones[name] | doubts[name]).items():
            seconds["margin"][second] = margin
        shortlist.add(Classified(Path(name), AudioInfo(8000, 480_000, 1), None, 0, seconds))
    chosen = [f"{each.path}{each.second}" for each in shortlist.chosen()]
    assert chosen == ["a3", "b12", "a25", "b30", "a40", "b41"]


def test_clips_are_the_seconds_that_were_classified_and_carry_no_label(model):
    record(Path("card/drone_1.wav"), 4, 44100), record(Path("card/b.flac"), 3, seed=1)
    rows = run_json("classify", model, "card", "--review", "card/review")["rows"]
    clips = listed(Path("card/review/review.html"))
    assert len({clip["file"] for clip in clips}) == len(rows) == 7
    labels = {(row["file"], row["start_s"]): row["label"] for row in rows}
    for clip in clips:
        assert clip["predicted"] == labels[clip["recording"], clip["second"]]
        source = next(read_clips(Path(clip["group"]), 16000, starts=[clip["second"]]))
        assert next(read_clips(Path(clip["file"]), 16000)) == pytest.approx(source, abs=1e-6)
    assert not load_labelled([Path("card/review")], allow_none=True).recordings
    assert run_json("classify", model, "card", "--review", "card/review")["rows"] == rows


def test_a_folder_with_corrections_is_never_used_again(model):
    record(Path("a.wav"))
    run("classify", model, "a.wav", "--review", "review")
    Path("review/labels.csv").write_bytes(b"file,label\n")
    assert "labels.csv" in run("classify", model, "a.wav", "--review", "review", status=2).stderr
    assert (
        "1 to 2000"
        in run("classify", model, "a.wav", "--review", "new", "--review-clips", 0, status=2).stderr
    )


def test_from_keys_in_a_browser_to_a_retrained_model(model, tmp_path):
    name = "é, b's" if sys.platform == "win32" else 'é, "b" <img src=x onerror=alert(1)> <!--'
    source = record(Path(f"card/{name}.wav"), 8)
    run("classify", model, "card", "--review", "review", "--review-clips", 6)
    page = tmp_path / "review" / "review.html"
    saved = tmp_path / "downloads" / "labels.csv"

    with chromium(tmp_path) as browser:

        def text(element):
            return browser.find_element("id", element).text

        def until(script):
            WebDriverWait(browser, 30, 0.05).until(lambda _: browser.execute_script(script))

        browser.get(page.as_uri())
        assert name in text("source")
        until("return document.getElementById('picture').naturalWidth > 0")
        ActionChains(browser).send_keys(Keys.SPACE).perform()
        until("const s = document.querySelector('audio'); return s.currentTime && s.duration == 1")
        ActionChains(browser).send_keys("o", Keys.LEFT, "wDou").perform()
        browser.find_element("css selector", "#answers [data-label=drone]").click()
        assert text("status") == "5 of 6 answered, not saved yet."
        ActionChains(browser).send_keys("s").perform()
        WebDriverWait(browser, 30, 0.05).until(lambda _: saved.exists() and saved.stat().st_size)
        browser.refresh()
        assert (text("position"), text("status")) == ("Clip 6 of 6", "5 of 6 answered.")
        assert not browser.execute_script("return performance.getEntriesByType('resource')")
        assert not browser.get_log("browser")

    dataset = load_labelled([saved])
    assert [item.label for item in dataset.recordings] == ["worker", "drone", "other", "drone"]
    assert dataset.unsure == 1
    assert {item.group for item in dataset.recordings} == {source.resolve().as_posix()}
    heard = next(read_clips(source, 16000, starts=[listed(page)[0]["second"]]))
    assert next(read_clips(dataset.recordings[0].path, 16000)) == pytest.approx(heard, abs=1e-6)

    saved.rename("review/labels.csv")
    Path("review").rename("moved")
    write_flights(Path("flights"), files=4, seconds=5)
    run("train", "flights", "moved", "-o", "better.json")
    assert run_json("evaluate", "better.json", "moved")["clips"] == 4


def test_clips_take_no_label_from_the_folder_around_the_review(model):
    source = record(Path("workers/a.wav"))
    run("classify", model, "workers", "--review", "workers/review")
    assert [item.path for item in load_labelled([Path("workers")]).recordings] == [source]

"""The review page in Chromium."""

import json
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from hivetone.audio.reading import read_clips
from hivetone.classifying.answers import read_answers, save_answers
from hivetone.dataset.labels import load_labelled
from hivetone.model.file import save_model
from tests.classifying.conftest import eight_classes
from tests.classifying.test_review import listed
from tests.support.browser import chromium
from tests.support.commands import run
from tests.support.recordings import record

NAME = "é, b's" if sys.platform == "win32" else '=é, "b" <img src=x onerror=alert(1)> <!--'


class Page:
    def __init__(self, browser, downloads):
        self.browser, self._downloads = browser, downloads

    def text(self, element):
        return self.browser.find_element("id", element).text

    def until(self, condition):
        WebDriverWait(self.browser, 30, 0.02).until(lambda _: condition())

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def answer(self, keys):
        for key in keys:
            self.until(lambda: not self.browser.find_elements("css selector", ".waiting"))
            self.press(key)

    def labels(self):
        script = "return [...document.querySelectorAll('#all span')].map(s => s.textContent)"
        return [label for label in self.browser.execute_script(script) if len(label) > 1]

    def save(self, target):
        saved = self._downloads / "labels.csv"
        self.press("s")
        self.until(lambda: saved.exists() and saved.stat().st_size)
        Path(target).parent.mkdir(exist_ok=True)
        return saved.replace(target).absolute()

    def load(self, path):
        self.browser.find_element("id", "file").send_keys(str(path))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    with chromium(folder) as driver:
        yield Page(driver, folder / "downloads")


@pytest.fixture
def page(browser, model):
    save_model(eight_classes(), model)
    record(Path(f"card/{NAME}.wav"), 8)
    run("classify", model, "card", "--review", "review", "--review-clips", 6)
    browser.browser.get_log("browser")
    browser.browser.get(Path("review/review.html").absolute().as_uri())
    yield browser
    browser.browser.execute_script("localStorage.clear()")


def test_from_keys_to_labelled_clips(page):
    assert NAME in page.text("source")
    assert "eyes meet" in page.text("guide")
    page.press(Keys.SPACE)
    playing = "const s = document.querySelector('audio'); return s.currentTime && s.duration == 1"
    page.until(lambda: page.browser.execute_script(playing))
    page.answer(["o", Keys.LEFT, *"wDxuh"])
    saved = page.save("downloads/labels.csv")
    assert page.text("status") == "5 of 6 answered."
    assert not page.browser.execute_script("return performance.getEntriesByType('resource')")
    assert not page.browser.get_log("browser")
    assert "'=1+1" in saved.read_text("utf-8")

    dataset = load_labelled([saved], classes=eight_classes().classes)
    assert [item.label for item in dataset.recordings] == ["worker", "drone", "=1+1;x", "hornet"]
    assert dataset.unsure == 1
    second = listed(Path("review/review.html"))[0]["second"]
    heard = next(read_clips(Path(f"card/{NAME}.wav"), 16000, starts=[second]))
    assert next(read_clips(dataset.recordings[0].path, 16000)) == pytest.approx(heard, abs=1e-6)


def test_every_answer_has_a_key_of_its_own(page):
    keys = [each.text for each in page.browser.find_elements("css selector", "#now kbd")]
    assert len(set(keys)) == len(keys) == 9 + 6


def test_a_double_tap_labels_one_clip_and_undo_takes_answers_back(page):
    page.browser.execute_script(
        "for (const _ of 'dd') dispatchEvent(new KeyboardEvent('keydown', {key: 'd'}))"
    )
    assert (page.labels(), page.text("position")) == (["drone"], "Clip 2 of 6")
    page.answer([Keys.LEFT, "w"])
    page.press("z")
    assert (page.labels(), page.text("position")) == (["drone"], "Clip 1 of 6")
    page.press("zz")
    assert (page.labels(), page.text("status")) == ([], "0 of 6 answered.")


def test_unsaved_answers_say_so_after_reopening(page):
    page.answer("d")
    page.save("labels.csv")
    page.answer("w")
    page.browser.refresh()
    assert page.text("status") == "2 of 6 answered, not saved yet."
    page.save("labels.csv")
    page.browser.refresh()
    assert (page.text("position"), page.text("status")) == ("Clip 3 of 6", "2 of 6 answered.")


def test_a_second_tab_saves_the_answers_of_both(page):
    first, address = page.browser.current_window_handle, page.browser.current_url
    page.browser.switch_to.new_window("tab")
    page.browser.get(address)
    page.answer("dw")
    page.browser.close()
    page.browser.switch_to.window(first)
    page.until(lambda: page.labels() == ["drone", "worker"])
    page.answer([Keys.RIGHT, Keys.RIGHT, "o"])
    page.save("review/labels.csv")
    assert list(read_answers("review").values()) == ["drone", "worker", "other"]


def test_a_saved_file_loads_back_even_from_a_spreadsheet(page):
    page.answer("dx")
    saved = page.save("labels.csv")
    page.browser.execute_script("localStorage.clear()")
    page.browser.refresh()
    page.load(Path("model.json").absolute())
    page.until(lambda: "model.json was not loaded" in page.text("problem"))
    text = saved.read_text("utf-8").replace(",", ";").replace(";drone;", ";Drone;")
    saved.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    page.load(saved)
    page.until(lambda: page.labels() == ["drone", "=1+1;x"])
    assert (page.text("position"), page.text("status")) == ("Clip 3 of 6", "2 of 6 answered.")


class Server(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/answers":
            return super().do_GET()
        self.reply(200, {"answers": read_answers("review")})

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_full:
            return self.reply(500, {"error": "The disk is full."})
        self.reply(200, {"answers": save_answers("review", sent["answers"])})

    def reply(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass


def test_a_served_page_loads_and_saves_its_answers_in_the_folder(page):
    save_answers("review", {listed(Path("review/review.html"))[0]["file"]: "=1+1;x"})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Server, directory="review")) as server:
        server.is_full = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            page.browser.get(f"http://127.0.0.1:{server.server_port}/review.html?answers=/answers")
            page.until(lambda: page.text("position") == "Clip 2 of 6")
            page.answer("d")
            page.until(lambda: "The disk is full" in page.text("problem"))
            assert page.text("status") == "2 of 6 answered, not saved yet."
            server.is_full = False
            page.answer("wo")
            page.press("z")
            page.until(lambda: page.text("status") == "3 of 6 answered.")
            page.browser.execute_async_script("saving.then(arguments[0])")
        finally:
            server.shutdown()
    assert list(read_answers("review").values()) == ["=1+1;x", "drone", "worker"]

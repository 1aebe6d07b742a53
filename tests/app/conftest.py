import pytest
import requests
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import hivetone
from tests.support.browser import chromium
from tests.support.flashing import plug_in


class User:
    """Reads and presses what is on the page, by its words."""

    def __init__(self, driver):
        self.driver = driver
        self.open = driver.get

    def until(self, condition, what=""):
        wait = WebDriverWait(self.driver, 150, 0.2, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), what)

    @property
    def text(self):
        return self.driver.execute_script("return document.body?.innerText ?? ''")

    def sees(self, words):
        def seen():
            text = self.text
            failures = self.driver.execute_script(
                "return [...document.querySelectorAll('.job > [role=alert] > b')]"
                ".map((title) => title.parentNode.innerText)"
            )
            assert words in text or not [each for each in failures if "Cancelled" not in each]
            return words in text

        self.until(seen, words)

    def find(self, words):
        path = f"//*[self::button or self::a or self::label][contains(., '{words}')]"
        return self.until(lambda: self.driver.find_element(By.XPATH, path), words)

    def presses(self, words):
        self.until(lambda: self.find(words).click() or True, words)

    def types(self, label, text):
        field = self.find(label).find_element(By.TAG_NAME, "input")
        field.clear()
        field.send_keys(str(text))

    def keys(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    @property
    def focus(self):
        """The name of the sensor whose card has the focus, and the words of the control, if any."""
        return self.driver.execute_script(
            "const at = document.activeElement, card = at.closest('.sensor');"
            "return [card?.querySelector('h3').innerText.trim(), at === card ? '' : at.innerText]"
        )

    def checks_layout(self):
        """At a phone's width nothing sticks out, every field has a label, and no script failed."""
        assert self.driver.execute_script(
            "const page = document.documentElement; return page.scrollWidth <= page.clientWidth"
        )
        assert self.driver.execute_script(
            "return [...document.querySelectorAll('input:not([type=hidden])')]"
            ".every((field) => field.labels.length)"
        )
        log = self.driver.get_log("browser")
        assert [each for each in log if each["source"] in ("javascript", "security")] == []


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as driver:
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
        yield User(driver)


@pytest.fixture
def app(tmp_path, monkeypatch):
    plug_in(monkeypatch)
    with hivetone.serve_app(tmp_path / "bees") as app:
        yield app


@pytest.fixture
def web():
    with requests.Session() as session:
        session.trust_env = False
        yield session

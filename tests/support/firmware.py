"""A generated project's ESP-IDF port, built with the sanitizers on doubles of ESP-IDF."""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path

from hivetone.codegen.project import generate
from hivetone.formats.messages import FrameHeader, Outcome
from hivetone.link.framing import decode_reply, encode_frame
from hivetone.model.file import save_model
from tests.support.models import random_model
from tests.support.needs import need_sanitizing_gcc

HERE = Path(__file__).parents[1] / "port"
FLAGS = ("-std=gnu17", "-Wall", "-Wextra", "-Werror")
# Renamed, so that the port cannot reach this computer's clock.
CLOCK_CALLS = ("-Dgettimeofday=double_gettimeofday", "-Dsettimeofday=double_settimeofday")


class Firmware:
    def __init__(self, folder, options):
        self.folder = folder
        save_model(random_model(), folder / "model.json")
        self.project = generate(folder / "model.json", folder / "sensor", **options)
        self.pins = self.project.hardware.pins_in_use
        self.src = folder / "sensor/src"
        self.port = sorted((self.src / "esp32").glob("*.c"))
        doubles, declarations = [*(HERE / "idf").glob("*.c")], "idf.h"
        if self.project.hardware.uplink:
            doubles, declarations = [*(HERE / "idf").rglob("*.c")], "radio/radio.h"
        self._lead_to_doubles(self.port, declarations)
        self._gcc("-c", *self.port, *doubles)

    def _gcc(self, *arguments):
        defaults = (self.project.folder / "sdkconfig.defaults").read_text("utf-8")
        settings = re.findall(r"^CONFIG_\w+=\d+$", defaults, re.M)
        settings.append(f"CONFIG_IDF_TARGET_{self.project.hardware.board.chip.upper()}=1")
        includes = (HERE / "idf", "include", self.src, self.src / "core", self.src / "esp32")
        options = [*(f"-D{each}" for each in settings), *(f"-I{each}" for each in includes)]
        command = [*need_sanitizing_gcc(), *FLAGS, *CLOCK_CALLS, *options, *arguments]
        subprocess.run(command, cwd=self.folder, check=True)

    def add_user_code(self, code):
        (self.src / "user/user.c").write_text(code, "utf-8")
        self._lead_to_doubles([self.src / "user/user.c"], "idf.h")
        self._gcc("-c", self.src / "user/user.c")

    def _lead_to_doubles(self, sources, declarations):
        for source in sources:
            for name in re.findall(r'#include "((?!board|.*hvt_).*)"', source.read_text("utf-8")):
                header = self.folder / "include" / name
                header.parent.mkdir(parents=True, exist_ok=True)
                header.write_text(f'#include "{declarations}"\n', "utf-8")

    def _link(self, main, *sources):
        self._gcc("-o", main, HERE / f"{main}.c", *sources, *self.folder.glob("*.o"))
        return self.folder / main

    @cached_property
    def scripted(self):
        return self._link("scripted_core")

    @cached_property
    def whole(self):
        return self._link("scripted_host", *(self.src / "core").rglob("*.c"))

    def _run(self, command, settings, request=b""):
        settings = {"PARTITIONS": self.project.folder / "partitions.csv"} | settings
        environment = os.environ | {name: str(value) for name, value in settings.items()}
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            input=request,
            capture_output=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def calls(self, script, **settings):
        """Make comma-separated board calls; return the numbers from each that gives any."""
        words = [word for call in script.split(",") for word in [*call.split(), "0"][:2]]
        words = [str(self.pins.get(word, word)) if i % 2 else word for i, word in enumerate(words)]
        lines = self._run([self.scripted, *words], settings).splitlines()
        return [list(map(int, line.split())) for line in lines if line]

    def ask(self, *messages, **settings):
        """Each message comes alone, or in a pair with its payload."""
        pairs = (each if isinstance(each, tuple) else (each, b"") for each in messages)
        request = b"".join(encode_frame(FrameHeader(m, Outcome.REQUEST, m), p) for m, p in pairs)
        frames = filter(None, self._run([self.whole], settings, request).split(b"\0"))
        return [decode_reply(frame).payload for frame in frames]

"""Doubles of `pio` and esptool, and a made-up list of USB ports."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

from serial.tools import list_ports

DOUBLE = Path(__file__).with_name("pio_double.py")


def install_pio(folder, monkeypatch):
    if os.name == "nt":
        (folder / "pio.cmd").write_text(f'@"{sys.executable}" -S "{DOUBLE}" %*\n', "utf-8")
    else:
        script = f'#!/bin/sh\nexec "{sys.executable}" -S "{DOUBLE}" "$@"\n'
        (folder / "pio").write_text(script, "utf-8")
        (folder / "pio").chmod(0o755)
    plan, calls = folder / "plan", folder / "plan.calls"
    plan.write_bytes(b"{}")
    calls.touch()
    (folder / "plan.flash").write_bytes(bytes(4 << 20))
    monkeypatch.setenv("PYTHONPATH", str(DOUBLE.with_name("esptool_double")), prepend=os.pathsep)
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(folder / "platformio"))
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("TOOL_PLAN", str(plan))
    monkeypatch.setenv("HIVETONE_WIFI_PASSWORD", "kept from pio")
    plug_in(monkeypatch)
    return SimpleNamespace(
        fail=lambda failures: plan.write_text(json.dumps(failures), "utf-8"),
        calls=lambda: calls.read_text("utf-8").splitlines(),
        flash=(folder / "plan.flash").read_bytes,
    )


def plug_in(monkeypatch, *names):
    boards = [SimpleNamespace(device=name, vid=0x303A) for name in names]
    monkeypatch.setattr(list_ports, "comports", lambda: boards)

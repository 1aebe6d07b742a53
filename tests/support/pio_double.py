"""Stands in for `pio run`, printing what PlatformIO 6 prints.

TOOL_PLAN names a JSON file that maps "build" to the failure that it should have. Each call is added
to the file of that name with `.calls` after it.
"""

import argparse
import configparser
import json
import os
import re
import sys
import time
from pathlib import Path

FAILURES = {
    "offline": "Platform Manager: Installing platformio/espressif32 @ 6.13.0\n"
    "InternetConnectionError: You are not connected to the Internet.",
    "proxy": "HTTPClientError: ",
    "disk": "OSError: [Errno 28] No space left on device",
    "esptool": "ModuleNotFoundError: No module named 'intelhex'",
    "pip": "Error: pip could not install ESP-IDF's Python packages.",
    "compiler": "Compiling .pio/build/x/error.c.o\nsrc/core/a.c:3:1: error: unknown type name 'é'",
    "silent": "",
}

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["run"])
parser.add_argument("--project-dir", type=Path, required=True)
parser.add_argument("--environment", required=True)
call = parser.parse_args()

config = configparser.ConfigParser()
config.read(call.project_dir / "platformio.ini", "utf-8")
assert f"env:{call.environment}" in config
assert os.environ["PLATFORMIO_SETTING_ENABLE_TELEMETRY"] == "no"
assert os.environ["PLATFORMIO_DISABLE_UPGRADE_CHECK"] == "true"
assert "HIVETONE_WIFI_PASSWORD" not in os.environ
assert not re.search(r"[ ('&]", str(call.project_dir)), "the path reaches a shell"
for variable in ("PLATFORMIO_CORE_DIR", "PLATFORMIO_PACKAGES_DIR"):
    tools = Path(os.environ[variable])
    assert tools == tools.resolve(), "Multiple ways to build the same target"

plan = Path(os.environ["TOOL_PLAN"])
with Path(f"{plan}.calls").open("a", encoding="utf-8") as calls:
    print("build", file=calls)
failure = json.loads(plan.read_bytes()).get("build")
if failure == "endless":
    print("Compiling")
    time.sleep(600)
if failure:
    sys.exit(FAILURES[failure])

built = call.project_dir / ".pio/build" / call.environment
print("Reading CMake configuration...")
if not built.exists():
    print("Tool Manager: Installing platformio/framework-espidf @ ~3.50503.0")
    print(f"Compiling {built}/src/core/hvt_sensor.c.o")
    print(f"Linking {built}/firmware.elf")
    built.mkdir(parents=True)
(built / "bootloader.bin").write_bytes(b"bootloader")
(built / "partitions.bin").write_bytes(b"partitions")
user_code = (path.read_bytes() for path in sorted(call.project_dir.glob("src/user/*")))
(built / "firmware.bin").write_bytes(b"".join(user_code))

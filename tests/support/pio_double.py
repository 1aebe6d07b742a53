"""Stands in for `pio run`, printing what PlatformIO 6 and esptool 4 print.

PIO_DOUBLE names a JSON file that maps "build", or a port, to the failure that it should have.
Each call is added to the file of that name with `.calls` after it.
"""

import argparse
import configparser
import json
import os
import sys
from pathlib import Path

CANNOT_OPEN = "A fatal error occurred: Could not open {port}, the port is busy or doesn't exist.\n"
FAILURES = {
    "offline": "Platform Manager: Installing platformio/espressif32 @ 6.13.0\n"
    "InternetConnectionError: You are not connected to the Internet.",
    "proxy": "HTTPClientError: ",
    "white space": "Error: Detected a whitespace character in project paths.",
    "disk": "OSError: [Errno 28] No space left on device",
    "esptool": "ModuleNotFoundError: No module named 'intelhex'",
    "half installed": "/a/penv/.espidf-5.5.3/bin/python: Error while finding module specification "
    "for 'idf_component_manager.prepare_components' (ModuleNotFoundError: No module named "
    "'idf_component_manager')",
    "compiler": "Compiling .pio/build/x/error.c.o\nsrc/core/a.c:3:1: error: unknown type name 'é'",
    "silent": "",
    "missing": CANNOT_OPEN + "([Errno 2] could not open port {port}: No such file or directory)",
    "busy": CANNOT_OPEN + "([Errno 16] could not open port {port}: Device or resource busy)",
    "locked": CANNOT_OPEN + "([Errno 11] Could not exclusively lock port {port})",
    "busy on Windows": CANNOT_OPEN
    + "(could not open port '{port}': PermissionError(13, 'Zugriff verweigert', None, 5))",
    "forbidden": CANNOT_OPEN + "([Errno 13] could not open port {port}: Permission denied)",
    "deaf": "A fatal error occurred: Failed to connect to ESP32-C3: No serial data received.",
    "other chip": "A fatal error occurred: This chip is ESP32-S3, not ESP32-C3. "
    "Wrong --chip argument?",
    "noise": "A fatal error occurred: Serial data stream stopped: Possible serial noise or "
    "corruption.",
}

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["run"])
parser.add_argument("--project-dir", type=Path, required=True)
parser.add_argument("--environment", required=True)
parser.add_argument("--target", choices=["upload"])
parser.add_argument("--upload-port")
call = parser.parse_args()

config = configparser.ConfigParser()
config.read(call.project_dir / "platformio.ini", "utf-8")
assert f"env:{call.environment}" in config
assert os.environ["PLATFORMIO_SETTING_ENABLE_TELEMETRY"] == "no"
assert os.environ["PLATFORMIO_DISABLE_UPGRADE_CHECK"] == "true"
assert "HIVETONE_WIFI_PASSWORD" not in os.environ

plan = Path(os.environ["PIO_DOUBLE"])
job = call.upload_port if call.target else "build"
with Path(f"{plan}.calls").open("a", encoding="utf-8") as calls:
    print(job, file=calls)
if failure := json.loads(plan.read_bytes()).get(job):
    sys.exit(FAILURES[failure].format(port=job))

image = call.project_dir / ".pio/build" / call.environment / "firmware.bin"
print("Reading CMake configuration...")
if not image.exists():
    print("Tool Manager: Installing platformio/framework-espidf @ ~3.50503.0")
    print(f"Compiling {image.parent}/src/core/app/hvt_sensor.c.o")
    print(f"Linking {image.with_suffix('.elf')}")
    image.parent.mkdir(parents=True)
    image.write_bytes(bytes(1234))
if call.target:
    print("Writing at 0x00010000... (50 %)\nWriting at 0x0001a000... (100 %)")

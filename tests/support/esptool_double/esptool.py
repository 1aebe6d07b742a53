"""Stands in for `python -m esptool`, printing what esptool 5 prints.

TOOL_PLAN names a JSON file that maps a port to the failure that it should have. The file of that
name with `.calls` after it gets each call, and the one with `.flash` is the board's flash.
"""

import argparse
import json
import os
import sys
from pathlib import Path

CANNOT_OPEN = "A fatal error occurred: Could not open {port}, the port is busy or doesn't exist.\n"
NOISE = "A fatal error occurred: Serial data stream stopped: Possible serial noise or corruption."
FAILURES = {
    "busy": CANNOT_OPEN + "([Errno 16] could not open port {port}: Device or resource busy)",
    "locked": CANNOT_OPEN + "([Errno 11] Could not exclusively lock port {port})",
    "busy on Windows": CANNOT_OPEN
    + "(could not open port '{port}': PermissionError(13, 'Zugriff verweigert', None, 5))",
    "forbidden": CANNOT_OPEN + "([Errno 13] could not open port {port}: Permission denied)",
    "deaf": "A fatal error occurred: Failed to connect to ESP32-C3: No serial data received.",
    "other chip": "A fatal error occurred: This chip is ESP32-S3, not ESP32-C3. "
    "Wrong chip argument?",
    "noise": NOISE,
    "slow cable": NOISE,
    "strange": "A fatal error occurred: Something new.",
}

parser = argparse.ArgumentParser()
parser.add_argument("--chip", required=True)
parser.add_argument("--port", required=True)
parser.add_argument("--baud", type=int, required=True)
parser.add_argument("command", choices=["write-flash"])
parser.add_argument("places", nargs="+")
call = parser.parse_args()
assert "HIVETONE_WIFI_PASSWORD" not in os.environ

plan = Path(os.environ["TOOL_PLAN"])
with Path(f"{plan}.calls").open("a", encoding="utf-8") as calls:
    print(call.port, file=calls)
failure = json.loads(plan.read_bytes()).get(call.port)
if failure and (failure, call.baud) != ("slow cable", 115_200):
    sys.exit(FAILURES[failure].format(port=call.port))

with Path(f"{plan}.flash").open("r+b") as flash:
    for offset, name in zip(call.places[::2], call.places[1::2], strict=True):
        content = Path(name).read_bytes()
        flash.seek(int(offset, 16))
        flash.write(content + b"\xff" * (-len(content) % 4096))
        print(f"Writing at {offset} ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━ 100.0% 1.00kB/1.00kB [0s]")

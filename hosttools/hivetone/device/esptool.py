"""Writing firmware with esptool, which needs no network. Under its GPL it runs as a program."""

import re
import sys
import tempfile
from pathlib import Path
from typing import Final

from hivetone.device.bundles import Bundle
from hivetone.device.programs import Advice, advise, run_program
from hivetone.errors import HivetoneError
from hivetone.progress import Progress

_BAUDS: Final = (460_800, 115_200)
"""Some serial bridges and long cables fail at the first."""

_BROKE: Final = (
    r"Serial data stream stopped|Packet content transfer stopped|Invalid head of packet"
    r"|The chip stopped responding|A serial exception error occurred|MD5 of file does not"
    r"|Unable to verify flash chip connection"
)
# What esptool 5 prints.
_ADVICE: Final[Advice] = (
    (
        # Windows denies access to a port that is in use; it has no permissions for ports.
        r"(?s)Could not open .*(resource busy|Access is denied|PermissionError\(13|exclusively)",
        "The port is busy. Close any serial monitor or other program that has it open.",
    ),
    (
        r"(?s)Could not open .*Permission denied|is not readable",
        "You have no permission to use the port. Run `sudo usermod -aG dialout $USER` (the group "
        "is uucp on Arch Linux), and log in again.",
    ),
    (
        r"Could not open ",
        "There is no such port. Plug the board in with a cable that carries data. A sleeping XIAO "
        "has no port until you press RESET.",
    ),
    (
        r"This chip is ([\w-]+),? not ([\w-]+)",
        "The board has an {0}, and the firmware is for an {1}. Generate the project for the right "
        "board, or take that board's bundle.",
    ),
    (
        r"Failed to connect to|Wrong boot mode detected",
        "The board did not enter its bootloader. Hold BOOT, press and release RESET (or plug the "
        "board in), let go of BOOT, and flash again.",
    ),
    (_BROKE, "The connection broke while writing. Flash again, with another cable and no hub."),
)


def write_flash(bundle: Bundle, port: str, progress: Progress) -> None:
    """Write each part alone, which spares the settings and the log between them."""

    def follow(output: str) -> None:
        # No cancelling from here on: that would leave a board which does not start.
        for percent in re.findall(r"Writing at .*?([\d.]+) ?%", output)[-1:]:
            progress.update(f"Writing to {port}", float(percent), 100)

    progress.advance(f"Connecting to {port}")
    # esptool runs in that folder, where it finds no configuration file of somebody else's.
    device = str(Path(port).absolute()) if Path(port).exists() else port
    with tempfile.TemporaryDirectory(prefix="hivetone-") as scratch:
        log, places = Path(scratch, "esptool.log"), []
        for name, (offset, content) in bundle.parts().items():
            Path(scratch, name).write_bytes(content)
            places += [hex(offset), name]
        for baud in _BAUDS:
            options = ["--chip", bundle.label.chip, f"--port={device}", "--baud", str(baud)]
            command = [sys.executable, "-P", "-m", "esptool", *options, "write-flash", *places]
            # Narrower, its messages would be wrapped in the middle of the patterns above.
            if run_program(command, log, {"COLUMNS": "1000"}, follow) == 0:
                return
            output = log.read_text("utf-8", errors="replace")
            if "Failed to connect to" in output or not re.search(_BROKE, output):
                break
    last_words = " ".join(output.split())[-300:]
    raise HivetoneError(advise(_ADVICE, output) or f"esptool failed: {last_words}")

"""Everything that can be checked on a new board, and a report on it that is safe to send."""

import platform
import random
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final, Literal

from hivetone import __version__
from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.device.microphone import mic_test
from hivetone.device.status import read_status
from hivetone.device.uploading import read_uplink, upload_now
from hivetone.errors import Cancelled, HivetoneError
from hivetone.files import check_output, write_output
from hivetone.formats.messages import LONGEST_NAP_MS, FlashTest, Message, Nap, NapReport
from hivetone.formats.settings import LARGEST_DRIFT_PPM
from hivetone.link.connection import REPLY_LATENCY_S, Connection, connect
from hivetone.link.ports import close_port, find_port, open_port
from hivetone.paths import StrPath, optional_path
from hivetone.progress import QUIET, Progress
from hivetone.results import Result, plain_fields

NAP_S: Final = min(10, LONGEST_NAP_MS // 1000)
ECHOES: Final = 20
MOST_LOST_ECHOES: Final = 1
"""The protocol repeats a lost frame, but more losses than this point to a bad cable."""

_TITLE: Final = "hivetone self-test"
_MICROPHONE_S: Final = 3
_RETURN_S: Final = 15
"""How long a native USB port may take to come back after the nap."""


@dataclass(frozen=True)
class TestedItem:
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    found: str
    advice: str = ""


@dataclass(frozen=True)
class SelfTest(Result):
    """It names no network, broker, hive, port, chip or folder."""

    about: dict[str, str]
    checks: list[TestedItem]
    report: Path | None = None

    @property
    def passed(self) -> bool:
        return all(check.outcome != "failed" for check in self.checks)

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed, **plain_fields(self)}

    def __str__(self) -> str:
        about = [f"{name:12}{value}" for name, value in self.about.items()]
        checks = [
            f"{check.name:12}{check.outcome:9}{check.found}. {check.advice}".rstrip()
            for check in self.checks
        ]
        verdict = "PASSED" if self.passed else "FAILED"
        return "\n".join([f"{_TITLE}: {verdict}", "", *about, "", *checks, ""])


def selftest(
    port: str | None = None,
    *,
    output: StrPath | None = None,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> SelfTest:
    """Test a sensor's link, microphone, flash, sleep, clock and radio. Its log and settings stay.

    A check that fails does not stop the others. `output` names a text file for the report.
    """
    report = optional_path(output)
    if report:
        check_output(report, _is_report)
    name = port or find_port(wait_s, progress)
    # A port that is missing or busy says nothing about the board, and so gets no report.
    close_port(open_port(name, wait_s, progress))
    about = {
        "hivetone": __version__,
        "computer": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
    }
    steps: dict[str, Callable[[str, Progress], list[TestedItem]]] = {
        "link": lambda port, progress: _check_link(port, progress, about),
        "history": _check_history,
        "microphone": _check_microphone,
        "flash": _check_flash,
        "sleep": _check_sleep,
        "radio": _check_radio,
    }
    checks: list[TestedItem] = []
    for subject, step in steps.items():
        if checks and "board" not in about:
            checks.append(TestedItem(subject, "skipped", "no sensor answered"))
            continue
        progress.advance(f"Testing the {subject}")
        try:
            checks += step(name, progress)
        except Cancelled:
            raise
        except HivetoneError as error:
            cause = str(error).replace(name, "the port")
            checks.append(TestedItem(subject, "failed", "the test broke off", cause))
    result = SelfTest(about, checks)
    if report:
        write_output(report, str(result), _is_report)
    return replace(result, report=report)


def _is_report(head: bytes) -> bool:
    return head.startswith(f"{_TITLE}: ".encode())


def _judged(name: str, good: bool, found: str, advice: str) -> TestedItem:
    return TestedItem(name, "passed", found) if good else TestedItem(name, "failed", found, advice)


def _check_link(port: str, progress: Progress, about: dict[str, str]) -> list[TestedItem]:
    with connect(port, wait_s=_RETURN_S, progress=progress) as connection:
        hello, link = connection.hello, connection.link
        about |= {
            "board": f"{hello.board} with the {hello.microphone}",
            "firmware": f"{hello.firmware}, model {hello.model_id}",
        }
        connection.speed_up()
        lost = 0
        for number in range(ECHOES):
            # Not through `request`, which would hide a loss by trying again.
            payload = random.Random(number).randbytes(connection.largest_payload)
            _, frame = link.frame(Message.ECHO, payload)
            link.write(frame)
            deadline = time.monotonic() + 4 * REPLY_LATENCY_S + 2 * link.seconds_for(len(frame))
            while (reply := link.receive(deadline)) and reply.payload != payload:
                pass
            lost += reply is None
        speed = f"{link.baud:,} baud" if hello.has_baud else "USB"
    found = f"{ECHOES - lost} of {ECHOES} long frames came back, over {speed}"
    return [_judged("link", lost <= MOST_LOST_ECHOES, found, "Try another cable, and no hub.")]


def _check_history(port: str, progress: Progress) -> list[TestedItem]:
    status = read_status(port, wait_s=_RETURN_S, progress=progress)
    battery = TestedItem("battery", "skipped", "the board does not sense it")
    if status.battery_mv is not None:
        volts = f"{status.battery_mv / 1000:.2f} V"
        battery = _judged("battery", not status.battery_low, volts, "Charge the cell.")
    found = str(status.crash or "none since it was flashed")
    if status.last_failure:
        found += f"; the log's last failure is a {status.last_failure.replace('_', '-')}"
    advice = "Unless it is in code of your own, please send us this report."
    return [_judged("crashes", not status.crash, found, advice), battery]


def _check_microphone(port: str, progress: Progress) -> list[TestedItem]:
    result = mic_test(port, seconds=_MICROPHONE_S, wait_s=_RETURN_S, progress=progress)
    found = "; ".join(f"{check.name} {check.found}" for check in result.checks)
    advice = next((check.advice for check in result.checks if check.advice), "")
    return [_judged("microphone", result.passed, found, advice)]


def _check_flash(port: str, progress: Progress) -> list[TestedItem]:
    with connect(port, wait_s=_RETURN_S, progress=progress) as connection:
        test = connection.ask(Message.TEST_FLASH, FlashTest)
    if not test.has_every_partition:
        return [TestedItem("flash", "failed", "partitions are missing", "Run `hivetone flash`.")]
    found = f"a spare sector {'kept' if test.keeps_data else 'did not keep'} what was written"
    advice = "Check the board's supply. If that is good, replace the board."
    return [_judged("flash", test.keeps_data, found, advice)]


@dataclass(frozen=True)
class _ClockReading:
    report: NapReport
    host_s: float
    round_trip_s: float


def _read_clock(connection: Connection) -> _ClockReading:
    """The quickest of a few exchanges ties the two clocks most closely."""
    readings = []
    for _ in range(5):
        start = time.monotonic()
        report = connection.ask(Message.NAP, NapReport)
        round_trip_s = time.monotonic() - start
        readings.append(_ClockReading(report, start + round_trip_s / 2, round_trip_s))
    return min(readings, key=lambda reading: reading.round_trip_s)


def _wait_out_the_nap(progress: Progress) -> None:
    start, length_s = time.monotonic(), NAP_S * (1 + LARGEST_DRIFT_PPM / 1e6) + 1
    while (waited_s := time.monotonic() - start) < length_s:
        progress.advance("Letting the sensor sleep", waited_s, length_s)
        time.sleep(0.2)


def _check_sleep(port: str, progress: Progress) -> list[TestedItem]:
    nap, after = Nap(secrets.randbits(31) + 1, NAP_S * 1000), None
    with connect(port, wait_s=_RETURN_S, progress=progress) as connection:
        before = _read_clock(connection)
        connection.ask(Message.NAP, NapReport, nap)
        if connection.hello.has_baud:
            # A bridge's port stays open, since opening it again may reset the board.
            connection.say_goodbye()
            _wait_out_the_nap(progress)
            connection.recover(slower=False)
            after = _read_clock(connection)
    if after is None:
        _wait_out_the_nap(progress)
        with connect(port, wait_s=_RETURN_S, progress=progress) as connection:
            after = _read_clock(connection)
    return _judge_sleep(nap, before, after)


def _judge_sleep(nap: Nap, before: _ClockReading, after: _ClockReading) -> list[TestedItem]:
    if after.report.run != nap.run or not after.report.woke:
        advice = "Check the board's supply, and that nothing is wired to a strapping pin."
        return [
            TestedItem("sleep", "failed", "it restarted instead of waking", advice),
            TestedItem("clock", "skipped", "it needs a sleep"),
        ]
    kept = after.report.memory_kept
    woke = f"woke after {NAP_S} s, {'with' if kept else 'but without'} its retained memory"
    # Awake, the clock follows the crystal, so all that it gains is gained during the nap.
    gained_s = (after.report.clock_ms - before.report.clock_ms) / 1000
    gained_s -= after.host_s - before.host_s
    drift = gained_s / (NAP_S - gained_s)
    uncertainty = (before.round_trip_s + after.round_trip_s) / 2 / NAP_S + 0.002 / NAP_S
    found = f"it gains {drift:+z.2%} asleep, give or take {uncertainty:.2%}"
    correctable = abs(drift) - uncertainty <= LARGEST_DRIFT_PPM / 1e6
    return [
        _judged("sleep", kept, woke, "The board may be faulty."),
        _judged("clock", correctable, found, "That is more than can be corrected for."),
    ]


def _check_radio(port: str, progress: Progress) -> list[TestedItem]:
    with connect(port, wait_s=_RETURN_S, progress=progress) as connection:
        if read_uplink(connection) is None:
            return [TestedItem("radio", "skipped", "this firmware has no uplink")]
        upload = upload_now(connection, progress)
    if upload.outcome == "not_set_up":
        return [TestedItem("radio", "skipped", "it has not been given a network yet")]
    found = f"{upload.kind}: {upload.outcome.replace('_', ' ')}"
    return [_judged("radio", not upload.failed, found, upload.reason)]

"""What each uplink costs the battery on the virtual board, and what a month's outage loses."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.season import trained_project
from hivetone.codegen.project import generate
from hivetone.formats.records import RecordKind
from hivetone.hardware.battery import DEFAULT_CAPACITY_MAH, SELF_DISCHARGE_A_MONTH, mean_drains
from hivetone.hardware.profiles import load_board, load_parts
from hivetone.hardware.wiring import Hardware, assemble
from hivetone.link.networks import network_changes
from hivetone.season.simulation import APRIL_FIRST, Apiary, Change, charge_mah
from hivetone.season.synthetic import Hive, Spring
from hivetone.simulator.board import VirtualBoard
from hivetone.simulator.calls import Usage
from hivetone.simulator.radio import Surroundings

DAYS, OUTAGE_DAYS = 214, 30
BOARDS = ("xiao-esp32c3", "xiao-esp32s3")
BEES = Hive(0, DAYS, rise=Spring.natural(0, 0)).hours()
NETWORK = network_changes(wifi="Apiary", broker="127.0.0.1")


class Broker:
    """Acknowledges at once and in this process, so that no figure depends on the computer."""

    def __init__(self, *, answers: bool = True) -> None:
        self.sequences: set[int] = set()
        self._answers, self._waiting = answers, b""

    def sendall(self, packet: bytes) -> None:
        body = packet[2 if packet[1] < 128 else 3 :]
        if packet[0] >> 4 == 1:
            self._waiting = b"\x20\x02\x00\x00"
        elif packet[0] >> 4 == 3:
            end = 2 + int.from_bytes(body[:2])
            self._waiting += b"\x40\x02" + body[end : end + 2]
            if body[:end].endswith(b"/record"):
                self.sequences.add(json.loads(body[end + 2 :])["sequence"])

    def recv(self, size: int) -> bytes:
        if not (self._answers and self._waiting):
            raise TimeoutError
        piece, self._waiting = self._waiting[:size], self._waiting[size:]
        return piece

    def settimeout(self, seconds: float) -> None: ...

    def close(self) -> None: ...


OUTAGES: dict[str, dict[str, Any]] = {
    "Network out of range": {"in_range": False},
    "A broker that never answers": {"connect": lambda *_: Broker(answers=False)},
    "That, a slow join and no time server": {
        "connect": lambda *_: Broker(answers=False),
        "join_ms": 11_900,
        "epoch_ms": None,
    },
}


def reaching(broker: Broker) -> Surroundings:
    epoch_ms = round(APRIL_FIRST.timestamp() * 1000)
    return Surroundings(in_range=True, epoch_ms=epoch_ms, connect=lambda *_: broker)


def parts(board: str, uplink: str) -> Hardware:
    return assemble(load_board(board).part, load_parts(board, None)[1].part, uplink=uplink)


SELF_DISCHARGE_MAH = DEFAULT_CAPACITY_MAH * SELF_DISCHARGE_A_MONTH / 30


def healthy(apiary: Apiary) -> Usage:
    uplink = apiary.project.hardware.uplink.name.lower()
    usage = apiary.run(DAYS, BEES, network=NETWORK, surroundings=reaching(Broker())).usage
    print(
        f"{uplink}: radio on for {usage.radio_ms / 1000 / DAYS:.1f} s a day, and "
        f"{usage.radio_while_listening} times while listening (target: 0)"
    )
    for board in BOARDS:
        hardware = parts(board, uplink)
        simulated = charge_mah(usage, hardware) + DAYS * SELF_DISCHARGE_MAH
        drawn = sum(drain.mah_per_day for drain in mean_drains(hardware, DAYS))
        print(
            f"  {board:17}{simulated:6.0f} mAh from April to October (target: 2,000 for the "
            f"first); `battery` {DAYS * (drawn + SELF_DISCHARGE_MAH):6.0f} (target: within 5 %)"
        )
    return usage


def outage(apiary: Apiary, name: str, well: Usage) -> None:
    broker = Broker()
    during: list[Usage] = []

    def mend(board: VirtualBoard) -> None:
        during.append(board.usage())
        vars(board.surroundings).update(vars(reaching(broker)))

    broken = replace(reaching(broker), **OUTAGES[name])
    events = [Change(OUTAGE_DAYS, action=mend)]
    season = apiary.run(OUTAGE_DAYS + 2, BEES, events, network=NETWORK, surroundings=broken)
    bursts = {each.sequence for each in season.stored if each.kind == RecordKind.LISTENED}
    print(
        f"{name} for {OUTAGE_DAYS} days: radio on for "
        f"{during[0].radio_ms / 1000 / OUTAGE_DAYS:.1f} s a day; "
        f"{len(bursts - broker.sequences)} of {len(bursts)} bursts lost (target: 0)"
    )
    hardware = parts(BOARDS[0], "mqtt")
    more_ms = during[0].radio_ms / OUTAGE_DAYS - well.radio_ms / DAYS
    usual_mah = charge_mah(well, hardware) / DAYS + SELF_DISCHARGE_MAH
    change = more_ms / 3_600_000 * hardware.radio_ma / usual_mah
    print(f"  {change:+.1%} of a mean day's charge with healthy MQTT (target: at most +10 %)")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model = trained_project(Path(scratch)) / "model.json"
        bthome, mqtt = (
            Apiary(generate(model, Path(scratch) / uplink, uplink=uplink).folder)
            for uplink in ("bthome", "mqtt")
        )
        healthy(bthome)
        well = healthy(mqtt)
        for name in OUTAGES:
            outage(mqtt, name, well)


if __name__ == "__main__":
    main()

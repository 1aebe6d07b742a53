"""Logs without chance in them, written day by day."""

import math
from dataclasses import replace

from hivetone.formats.records import Record, RecordKind
from hivetone.season.logs import add_to_log, log_frame

FIRST_DAY = 20_544
"""1 April 2026."""
BURSTS = 24


class Diary:
    def __init__(self, **fields):
        self.records, self.day, self.fields = [], 0, fields

    def change(self, **fields):
        self.fields |= fields
        return self

    def days(
        self,
        count,
        drones=0.02,
        bee_s=30,
        level=-50,
        tilt=-10,
        heard_s=60,
        *,
        quieter_db=5,
        mistakes=None,
        **fields,
    ):
        """Afternoons of bursts, each with `bee_s` seconds of bees of which `drones` are drones.

        With `mistakes` there are mornings too, in which that share of the bees is called a drone,
        and the other drones crowd around 15:30.
        """

        def add(bursts, first_s, share, **kind):
            total = 0.0
            for burst in range(bursts):
                crowding = 1.6 * math.exp(-(((first_s / 3600 + burst / 4 - 15.5) / 1.6) ** 2) / 2)
                now = share if mistakes is None else mistakes + (share - mistakes) * crowding
                drone_s = round(total + now * bee_s) - round(total)
                total += now * bee_s
                record = Record(
                    sequence=len(self.records) + 1,
                    time_s=(FIRST_DAY + self.day) * 86_400 + first_s + 900 * burst,
                    counts=(bee_s - drone_s, drone_s, heard_s - bee_s),
                    level_db_q8=round(256 * (level - quieter_db)),
                    worker_level_db_q8=round(256 * level),
                    worker_tilt_db_q8=round(256 * tilt),
                )
                self.records.append(replace(record, **self.fields | fields | kind))

        for _ in range(count):
            if mistakes is not None:
                add(4, 9 * 3600 + 1800, mistakes, kind=RecordKind.CONTROL)
            add(BURSTS, 12 * 3600, drones)
            self.day += 1
        return self

    def rain(self, count):
        return self.days(count, drones=0.5, bee_s=2, quieter_db=12)

    def dead(self, count):
        return self.days(count, bee_s=0, heard_s=0, dropped_s=60, faults=2)

    def skip(self, count):
        self.day += count
        return self

    def frame(self, hive="Orchard", sensor="a"):
        return log_frame(self.records, hive, sensor)

    def write(self, path, hive="Orchard", sensor="a"):
        add_to_log(path, self.frame(hive, sensor))
        return path

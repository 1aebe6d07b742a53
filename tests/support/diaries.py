"""Logs without chance in them, written day by day."""

from dataclasses import replace

from hivetone.formats.records import Record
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

    def days(self, count, drones=0.02, bee_s=30, level=-50, colour=-10, heard_s=60, **fields):
        """Afternoons of bursts, each with `bee_s` seconds of bees of which `drones` are drones."""
        for _ in range(count):
            for burst in range(BURSTS):
                drone_s = round(drones * bee_s * (burst + 1)) - round(drones * bee_s * burst)
                record = Record(
                    sequence=len(self.records) + 1,
                    time_s=(FIRST_DAY + self.day) * 86_400 + 12 * 3600 + 900 * burst,
                    counts=(bee_s - drone_s, drone_s, heard_s - bee_s),
                    level_db_q8=round(256 * (level - 5)),
                    worker_level_db_q8=round(256 * level),
                    worker_tilt_db_q8=round(256 * colour),
                )
                self.records.append(replace(record, **self.fields | fields))
            self.day += 1
        return self

    def rain(self, count):
        return self.days(count, drones=0.5, bee_s=2)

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

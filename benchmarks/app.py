"""How long the app's pages take to answer, with a small log and with ten hives and a year."""

import statistics
import tempfile
import time
from pathlib import Path

import requests

import hivetone
from benchmarks.size import repeated, simulated_year
from hivetone.audio.synthetic import write_flights
from hivetone.season.logs import add_to_log

PAGES = ("/", "/hive?name=Hive 0", "/sensors/", "/new/", "/new/wiring", "/teach/")
CASES = ((1, 1, 1), (10, 1, 500), (100, 1, 500))
"""Hives, years, and recordings of each of two kinds."""
REPEATS = 15


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, requests.Session() as web:
        web.trust_env = False
        year = simulated_year(hivetone.generate("starter", Path(scratch, "sensor")).folder)
        for hives, years, files in CASES:
            folder = Path(scratch, str(hives))
            write_flights(folder / "recordings", files=files, seconds=1)
            add_to_log(folder / "log.csv", repeated(year, hives, years))
            for day in hivetone.read_log(folder / "log.csv")["time_utc"].dt.date().unique()[::7]:
                hivetone.add_to_diary(folder / "diary.csv", day, "all", "looked, no cells")
            print(f"\n{hives} hives, {years} years, {2 * files} recordings: ms, first and median")
            with hivetone.serve_app(folder) as app:
                for page in PAGES:
                    times = [milliseconds(web, app.url + page) for _ in range(REPEATS)]
                    print(f"  {page:20}{times[0]:7.0f}{statistics.median(times):7.0f}")


def milliseconds(web: requests.Session, url: str) -> float:
    start = time.perf_counter()
    web.get(url).raise_for_status()
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    main()

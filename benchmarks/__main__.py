"""Runs the named benchmarks, or all, each in a process of its own so that none warms another."""

import subprocess
import sys

from benchmarks.support import real_audio

BENCHMARKS = (
    "device_features",
    "dense",
    "host_features",
    "commands",
    "agreement",
    "classify",
    "training",
    "accuracy",
    "starter",
    "hive_days",
    "own_class",
    "evaluation",
    "season",
    "season_audio",
    "uplinks",
    "storage",
    "size",
    "app",
)


def main() -> None:
    names = sys.argv[1:] or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(BENCHMARKS)}.")
    real_audio()
    failed = []
    for name in names:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()

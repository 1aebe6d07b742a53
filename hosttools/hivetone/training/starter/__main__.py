"""Rebuilds the starter, and the wingbeat network under it, inside this copy of hivetone."""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from hivetone.errors import HivetoneError
from hivetone.files import check_writable, write_output
from hivetone.model import readiness, wingbeat
from hivetone.model.file import STARTER, STARTER_FILE, Model, save_model
from hivetone.progress import Progress
from hivetone.training.recipes import FIELD
from hivetone.training.starter.classifier import learn_classifier
from hivetone.training.starter.profile import learn_profile
from hivetone.training.starter.recordings import Recordings

VERDICT = readiness.Readiness(
    state="not proven yet",
    reason=(
        "The starter's \"drone\" means a flight about a fifth lower in pitch than the hive's "
        "workers. No real drone has confirmed that."
    ),
    advice=(
        "To check it on real drones, run `hivetone download`, then `hivetone evaluate starter` on "
        "those recordings.",
    ),
)


class _Printing(Progress):
    _said = ""

    def update(self, step: str, done: float = 0, total: float | None = None) -> None:
        line = f"{step}: {int(10 * done / (total or 1)) * 10} %"
        if line != self._said:
            print(line, flush=True)
        self._said = line


def rebuild(audio: Path, *, new_network: bool, effort: float, progress: Progress) -> Model:
    """Nothing is written until all is learned, so a run that is stopped changes nothing."""
    check_writable(STARTER_FILE)
    recordings = Recordings.read(audio, "train")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        if new_network:
            profiler = learn_profile(recordings, np.random.default_rng(0), effort, progress)
        else:
            profiler = wingbeat.wingbeat_network()
        features, network = learn_classifier(
            profiler, recordings, np.random.default_rng(1), effort, progress
        )
    write_output(wingbeat.NETWORK_FILE, profiler.model_dump_json() + "\n", lambda head: True)
    wingbeat.wingbeat_network.cache_clear()
    model = Model(
        recipe=STARTER,
        front_end=FIELD.front_end,
        features=features,
        network=network,
        wingbeat_id=profiler.id,
        training={readiness.KEY: VERDICT.model_dump(mode="json")},
    )
    save_model(model, STARTER_FILE)
    return model


def main() -> None:
    parser = argparse.ArgumentParser("python -m hivetone.training.starter", description=__doc__)
    parser.add_argument("audio", type=Path, help="the folder with outdoor-noise/ and flight/")
    parser.add_argument(
        "--keep-network",
        action="store_true",
        help="leave the wingbeat network, and so the models that were trained on it, as it is",
    )
    options = parser.parse_args()
    try:
        model = rebuild(
            options.audio, new_network=not options.keep_network, effort=1, progress=_Printing()
        )
    except HivetoneError as error:
        sys.exit(str(error))
    print(f"Wrote {STARTER_FILE}: model {model.id}, on wingbeat network {model.wingbeat_id}.")


if __name__ == "__main__":
    main()

"""Models with random weights, for tests of arithmetic and plumbing that need no training."""

import numpy as np

from hivetone.model.classes import STANDARD
from hivetone.model.definition import Feature, FrontEnd
from hivetone.model.file import Model
from hivetone.model.network import Layer, Network

FRONT_ENDS = {
    "field": FrontEnd(
        sample_rate=16000, frame_length=1024, hop=512, bands=40, low_hz=100, high_hz=3300
    ),
    "paper": FrontEnd(
        sample_rate=44100, frame_length=2048, hop=1024, bands=40, low_hz=50, high_hz=18522
    ),
}


def random_layer(rng, inputs, outputs, activation):
    return Layer(
        weights=rng.integers(-127, 128, (outputs, inputs)).tolist(),
        scales=(rng.uniform(1, 2, outputs) / 73 / inputs**0.5).tolist(),
        biases=rng.normal(0, 0.2, outputs).tolist(),
        activation=activation,
    )


def random_model(recipe="field", seed=0, count=40, classes=STANDARD):
    rng = np.random.default_rng(seed)
    field = recipe == "field"
    poolings = ("mean", "max") if field else ("mean", "delta", "delta2")
    offered = [Feature(pooling=p, coefficient=c) for p in poolings for c in range(field, 40)]
    features = [offered[i] for i in sorted(rng.choice(len(offered), count, replace=False))]
    network = Network(
        offsets=rng.normal(0, 2, count).tolist(),
        scales=rng.uniform(0.02, 0.2, count).tolist(),
        encoder=[random_layer(rng, count, 32, "relu"), random_layer(rng, 32, 8, "relu")],
        decoder=[
            random_layer(rng, 8, 32, "relu"),
            random_layer(rng, 32, count, "linear" if field else "sigmoid"),
        ],
        head=[random_layer(rng, 8, len(classes), "linear")] if field else [],
        threshold=3.0,
        classes=classes,
    )
    return Model(recipe=recipe, front_end=FRONT_ENDS[recipe], features=features, network=network)

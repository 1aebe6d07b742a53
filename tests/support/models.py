"""Models with random weights, for tests of arithmetic and plumbing that need no training."""

import numpy as np

from hivetone.model.classes import STANDARD
from hivetone.model.definition import POOLINGS, WINGBEAT_OUTPUTS, Feature, FrontEnd, WingbeatFeature
from hivetone.model.file import Model
from hivetone.model.network import Layer, Network
from hivetone.model.wingbeat import wingbeat_network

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


def random_model(recipe="field", seed=0, count=40, classes=STANDARD, hidden=32, code=8):
    rng = np.random.default_rng(seed)
    field = recipe == "field"
    poolings = ("mean", "max") if field else ("mean", "delta", "delta2")
    offered = [Feature(pooling=p, coefficient=c) for p in poolings for c in range(field, 40)]
    features = [offered[i] for i in sorted(rng.choice(len(offered), count, replace=False))]
    network = Network(
        offsets=rng.normal(0, 2, count).tolist(),
        scales=rng.uniform(0.02, 0.2, count).tolist(),
        encoder=[random_layer(rng, count, hidden, "relu"), random_layer(rng, hidden, code, "relu")],
        decoder=[
            random_layer(rng, code, hidden, "relu"),
            random_layer(rng, hidden, count, "linear" if field else "sigmoid"),
        ],
        head=[random_layer(rng, code, len(classes), "linear")] if field else [],
        threshold=3.0,
        classes=classes,
    )
    return Model(recipe=recipe, front_end=FRONT_ENDS[recipe], features=features, network=network)


def with_wingbeat(model, worker_hz=247.3):
    """Return the model with every other feature replaced by one of the wingbeat profile."""
    features, network = list(model.features), model.network.model_dump()
    offsets, scales = list(network["offsets"]), list(network["scales"])
    for number, at in enumerate(range(0, len(features), 2)):
        centred = number % 4 != 3
        step = (-61, 20, -9, 31)[number] if number < 4 else number * 7 % 26 - 18 * centred
        output = WINGBEAT_OUTPUTS[number % 3 == 0]
        features[at] = WingbeatFeature(output=output, step=step, centred=centred)
        offsets[at], scales[at] = 0.1, 5
    return Model(
        **dict(model)
        | {"features": features, "network": network | {"offsets": offsets, "scales": scales}}
        | {"wingbeat_id": wingbeat_network().id, "worker_hz": worker_hz}
    )


def tiny_model(seed=0, classes=STANDARD, always=None):
    """A `field` model of a few hundred bytes with every kind of feature and activation.

    With `always`, it gives that class to any sound.
    """
    rng = np.random.default_rng(seed)
    features = [Feature(pooling=each, coefficient=1 + n % 2) for n, each in enumerate(POOLINGS)]
    head = random_layer(rng, 2, len(classes), "linear")
    if always:
        head = head.model_copy(
            update={"biases": tuple(99.0 * (n == always) for n in classes.names)}
        )
    network = Network(
        offsets=[0.5] * len(features),
        scales=[0.1] * len(features),
        encoder=[random_layer(rng, len(features), 3, "relu"), random_layer(rng, 3, 2, "sigmoid")],
        decoder=[random_layer(rng, 2, len(features), "linear")],
        head=[head],
        threshold=1024,
        classes=classes,
    )
    return Model(recipe="field", front_end=FRONT_ENDS["field"], features=features, network=network)

"""What a researcher changes: the selection, the recipe and the classes, also from Python."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

import hivetone
from hivetone.audio.synthetic import buzz
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, Classes
from hivetone.model.file import Model, load_model, save_model
from hivetone.training.recipe_files import find_recipe
from hivetone.training.recipes import RECIPES
from hivetone.training.selection import lasso_path
from tests.support.commands import run, run_json

HORNET = "_frelon $à$ <b>"


def recipe_file(folder, text):
    (folder / "own.toml").write_text(text, encoding="utf-8")
    return folder / "own.toml"


def test_the_papers_69_features_are_trained_generated_and_verified(bees, tmp_path):
    model = tmp_path / "m.json"
    assert (
        run_json("train", bees, "-o", model, "--recipe", "paper", "--features", 69)["features"]
        == 69
    )
    run("generate", model, "-o", tmp_path / "sensor")
    assert run_json("verify", tmp_path / "sensor", bees / "drone_1.wav")["passed"]


def test_alpha_keeps_what_the_lasso_keeps_there(bees, tmp_path):
    result = hivetone.train(bees, tmp_path / "m.json", recipe="paper", alpha=0.0065)
    path = lasso_path(result.corpus.features, result.corpus.labels == DRONE, [0.0065])
    assert np.sum(result.fit.mask != path.mask(0)) <= 1 < result.fit.mask.sum()
    assert result.model.training["arguments"]["recipe"]["alpha"] == 0.0065


def test_a_recipe_file_sets_the_front_end_the_features_and_the_widths(bees, tmp_path):
    text = "sample_rate = 8000\nframe_length = 512\nbands = 24\npoolings = ['max']\nfeatures = 9\n"
    recipe = recipe_file(tmp_path, text + "encoder = [20, 6]\ndecoder = []\nhead = [5]")
    model = hivetone.train(bees, tmp_path / "m.json", recipe=recipe).model
    front_end, network = model.front_end, model.network
    assert (front_end.sample_rate, front_end.hop, front_end.bands) == (8000, 256, 24)
    assert {getattr(feature, "pooling", "max") for feature in model.features} == {"max"}
    layers = network.encoder + network.decoder + network.head
    assert [layer.outputs for layer in layers] == [20, 6, 9, 5, 3]
    stored = model.training["arguments"]["recipe"]
    wanted = find_recipe(recipe)
    again = "\n".join(f"{key} = {json.dumps(value)}" for key, value in stored.items())
    assert find_recipe(recipe_file(tmp_path, again)) == wanted


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_file_starts_from_its_base(tmp_path, name):
    own = find_recipe(recipe_file(tmp_path, f"base = '{name.title()}'"))
    assert replace(own, name=name) == RECIPES[name]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("encoder = [300, 8]", "1 to 256"),
        ("encoder = []", "at least one layer"),
        ("bands = 80", "64"),
        ("frame_length = 4096", "2048"),
        ("sample_rate = 96000", "48000"),
        ("last_mfcc = 40", "0 to 39"),
        ("poolings = []\nwingbeat = false", "No features"),
        ("wingbeat = true\nsample_rate = 22050", "Wingbeat features need"),
        ("band = 20", "Did you mean 'bands'"),
        ("[front_end]\nbands = 20", "no sections"),
        ("", "no settings"),
        ("bands = ", "not valid TOML"),
        ("base = 'paper'\nhead = [4]", "no head"),
        (["--features", 121, "--recipe", "paper"], "1 to 120"),
        (["--features", 9, "--alpha", 0.1], "Give one"),
        (["--alpha", "nan"], "between 0 and 1"),
        (["--class", "hornet", "--recipe", "paper"], "cannot learn 'hornet'"),
        (["--class", "hornet"], "no hornet audio"),
        ([f"--class={name}" for name in "abcdef"], "at most 8"),
    ],
)
def test_what_cannot_work_is_refused_before_any_audio_is_read(bees, tmp_path, given, words):
    options = ["--recipe", recipe_file(tmp_path, given)] if isinstance(given, str) else given
    said = run("train", bees, "-o", tmp_path / "m.json", *options, status=2).stderr
    assert words in said
    assert "Reading" not in said


def test_a_model_records_how_it_was_made_but_no_path(results, bees, tmp_path):
    def trained(rows):
        (tmp_path / "labels.csv").write_text("\n".join(["file,label,group", *rows]), "utf-8")
        return hivetone.train(tmp_path / "labels.csv", tmp_path / "m.json", recipe="paper").model

    rows = [f"{path},{path.stem[:-2]},{path}" for path in sorted(bees.iterdir(), reverse=True)]
    model = trained(rows)
    assert bees.name not in (tmp_path / "m.json").read_text("utf-8")
    assert model.training["libraries"]["numpy"] == np.__version__
    assert model.training["data_sha256"] == results["field"][0].model.training["data_sha256"]
    rows[0] = rows[0].replace(",worker,", ",drone,")
    assert trained(rows).training["data_sha256"] != model.training["data_sha256"]


def test_the_estimator_and_any_other_cross_validate_on_a_corpus(bees):
    corpus = hivetone.extract(str(bees), "paper")
    frame = corpus.to_frame()
    assert frame.shape == (120, 124)
    assert frame["mfcc_delta_3"].to_list() == corpus.features[:, 43].tolist()
    options = {"groups": corpus.groups, "cv": StratifiedGroupKFold(2), "error_score": "raise"}
    for estimator in (hivetone.BeeClassifier(features=12), LogisticRegression(max_iter=500)):
        assert cross_val_score(estimator, corpus, corpus.label_names, **options).mean() > 0.75
    swapped = hivetone.BeeClassifier(features=12).fit(corpus, 1 - corpus.labels)
    assert swapped.score(corpus, corpus.labels) < 0.25
    with pytest.raises(InputError, match="Pass the corpus"):
        swapped.predict(corpus.features)


@pytest.fixture(scope="module")
def hornets(bees, tmp_path_factory):
    """A folder with `data/` in four classes, and the model and the report made from it."""
    folder, rng = tmp_path_factory.mktemp("hornets"), np.random.default_rng(0)
    shutil.copytree(bees, folder / "data")
    for number in range(4):
        clips = [buzz(rng, rng.normal(120, 4), 16000) + rng.normal(0, 0.1, 16000) for _ in range(8)]
        soundfile.write(folder / f"data/vespa_{number}.wav", 0.02 * np.ravel(clips), 16000)
    options = ("--class", HORNET, "--label", f"vespa={HORNET}", "--report", folder / "page.html")
    return folder, run_json("train", folder / "data", "-o", folder / "m.json", *options)


def test_a_class_of_your_own_is_learned_tested_and_shown_as_text(hornets):
    folder, said = hornets
    assert load_model(folder / "m.json").classes.own == (HORNET,)
    assert said["clips_by_class"][HORNET] == 32
    assert said["held_out"]["recall"][HORNET]["value"] > 0.8
    page = (folder / "page.html").read_text("utf-8")
    assert "_frelon $à$ &lt;b&gt;" in page
    assert "<b>" not in page


def test_evaluate_takes_the_classes_from_the_models_in_any_order(hornets, results, tmp_path):
    folder, _ = hornets
    content = load_model(folder / "m.json").model_dump()
    scores = content["network"]["head"][-1]
    scores |= {key: scores[key][::-1] for key in ("weights", "scales", "biases")}
    content["network"]["classes"] = Classes((HORNET, "other", "drone", "worker"))
    save_model(Model(**content), tmp_path / "reversed.json")
    data = (folder / "data", "--label", f"vespa={HORNET}")
    said = run_json("evaluate", tmp_path / "reversed.json", *data, "--against", folder / "m.json")
    assert said["recall"][HORNET]["value"] > 0.7
    assert said["recall"][HORNET] == said["against"]["scores"]["recall"][HORNET]
    assert said["trade_off"][0]["drone_recall"] > 0.9
    assert said["against"]["comparison"]["differing_clips"] == 0
    plain = results["field"][1]
    said = run_json("evaluate", folder / "m.json", *data, "--against", plain)
    assert said["against"]["scores"]["recall"][HORNET]["value"] == 0
    assert "must be worker, drone, other" in run("evaluate", plain, *data, status=2).stderr

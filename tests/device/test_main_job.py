"""Train, generate and verify from end to end."""

import pytest

from tests.support.commands import run, run_json


def test_the_demo_runs_twice_and_leaves_other_folders_alone(tmp_path):
    first = run_json("demo", tmp_path / "demo")
    assert first["passed"] and first["synthetic"] and first["clips"] > 0
    for model in ("starter", "taught"):
        assert first[model]["found"] > 0.5 and first[model]["false"] < 0.1
    assert first["model_id"] in run("demo", tmp_path / "demo").stdout
    assert "in use" in run("demo", tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]


@pytest.mark.parametrize("recipe", ["field", "paper"])
def test_a_model_of_real_flights_agrees_on_real_audio(real_audio, tmp_path, recipe):
    model, project = tmp_path / "model.json", tmp_path / "sensor"
    run("train", real_audio / "flight", "-o", model, "--recipe", recipe)
    run("generate", model, "-o", project)
    audio = [
        *sorted(real_audio.glob("hive-entrance/*.wav")),
        *sorted(real_audio.glob("flight/*/*.wav"))[::19],
        *sorted(real_audio.glob("outdoor-noise/*/*.ogg"))[::40],
    ]
    for level in ([], ["--peak-dbfs", -70], ["--peak-dbfs", 0]):
        result = run_json("verify", project, *audio, *level)
        assert result["passed"] and result["clips"] > 100
        assert result["agreed"] + result["borderline"] == result["clips"]

"""Exporting the classifier alone, as a library for firmware of the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from hivetone.codegen.flags import CORE_GCC_FLAGS
from hivetone.codegen.folder import claim, fingerprint, update
from hivetone.codegen.manifest import MANIFEST, InsidePath
from hivetone.codegen.rendering import render
from hivetone.codegen.tables import front_end_headers, model_table_headers, stage_checksums
from hivetone.codegen.tables_text import c_array
from hivetone.errors import InputError
from hivetone.model.file import Model, load_model
from hivetone.model.frontend import Extractor
from hivetone.model.integers import TOLERANCES, IntegerTable, fixed
from hivetone.model.readiness import caution_of, check_usable, readiness_of
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.resources import EVERY_SOURCE, FIRMWARE, core_layers, read_sources
from hivetone.results import Result

_UNUSED = ("src/model/hvt_builtin.c", "src/model/hvt_loader.c", "src/model/hvt_loader.h")


class LibraryManifest(BaseModel):
    format: Literal["hivetone-library"]
    files: dict[InsidePath, str]
    """The fingerprint of each exported file."""

    def to_bytes(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()


@dataclass(frozen=True)
class Exported(Result):
    folder: Path
    model_ids: tuple[str, ...]
    sample_rate: int
    set_aside: dict[str, str]
    """Where each file went that the user had edited."""


def export(
    models: StrPaths, output: StrPath, *, force: bool = False, progress: Progress = QUIET
) -> Exported:
    """Write the library into `output`, or bring it up to date.

    Several models can run side by side in it, if they have one front end. A model that did no
    better than chance is refused without `force`.
    """
    folder, loaded = Path(output), [load_model(path) for path in as_paths(models)]
    if not loaded:
        raise InputError("There is no model to export. Name at least one.")
    for model in loaded:
        check_usable(model, force=force)
        if caution := caution_of(model):
            progress.note(f"Model {model.id}: {caution}")
        if model.front_end != loaded[0].front_end:
            raise InputError(
                f"Models {loaded[0].id} and {model.id} have different front ends, and a library "
                "holds one. Export models of one recipe together."
            )
    previous = _previous_export(folder)
    files = library_files(loaded)
    fingerprints = {name: fingerprint(files[name]) for name in sorted(files)}
    progress.stop_if_cancelled()
    manifest = LibraryManifest(format="hivetone-library", files=fingerprints)
    set_aside = update(folder, files, manifest, previous).set_aside
    for name, shelved in set_aside.items():
        progress.note(f"{name} was not as hivetone left it. Yours is now {folder / shelved}.")
    ids = tuple(model.id for model in loaded)
    return Exported(folder, ids, loaded[0].front_end.sample_rate, set_aside)


def _previous_export(folder: Path) -> LibraryManifest | None:
    try:
        return LibraryManifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        pass
    try:
        if claim(folder) is None:
            return None
    except InputError:
        pass
    raise InputError(
        f"{folder} exists, and is not a library that `hivetone export` made. "
        "Name a new or empty folder."
    )


def library_files(models: Sequence[Model]) -> dict[str, bytes]:
    """Return the content of each file by its path in the library."""
    texts = {
        f"src/generated/{name}": text
        for name, text in front_end_headers(models[0].front_end).items()
    }
    texts["src/generated/hivetone_models.c"] = render("library/models.c", models=models)
    for number, model in enumerate(models):
        own = model_table_headers(model) | {f"hivetone_model_{number}.c": _model_c(model, number)}
        texts |= {f"src/generated/model_{number}/{name}": text for name, text in own.items()}
    files = read_sources(FIRMWARE / "library" / "src", "src", EVERY_SOURCE)
    files |= read_sources(FIRMWARE / "library" / "examples", "examples", "*/*.*")
    files |= core_layers("model", "dsp", prefix="src")
    files |= read_sources(FIRMWARE / "core", "src", "analysis/hvt_pitch.[ch]")
    for name in _UNUSED:
        del files[name]
    sources = sorted(n for n in (*files, *texts) if n.startswith("src/") and n.endswith(".c"))
    verdicts = [caution_of(model) or readiness_of(model).state for model in models]
    for name in ("README.md", "CMakeLists.txt", "library.json", "library.properties"):
        texts[name] = render(
            f"library/{name}",
            models=models,
            verdicts=verdicts,
            sources=sources,
            flags=CORE_GCC_FLAGS,
        )
    return files | {name: text.encode() for name, text in texts.items()}


def self_test_sound(rate: int) -> NDArray[np.float64]:
    """Return the second that `hivetone_self_test` makes for itself, with full scale 1."""
    phase, noise, samples = 0, 1, []
    for index in range(rate):
        phase = (phase + 0xFFFFFFFF // rate * 200 + index * 100) & 0xFFFFFFFF
        noise = (noise * 1664525 + 1013904223) & 0xFFFFFFFF
        samples.append((phase >> 20) + (noise >> 22) - 2560)
    return np.asarray(np.array(samples) / 2**15)


def _model_c(model: Model, number: int) -> str:
    sound = self_test_sound(model.front_end.sample_rate)
    features_q16 = fixed(Extractor.of(model)(sound[np.newaxis]), 16)
    decision = model.network.decide(features_q16 / 2**16)
    roots = np.maximum(_range_around(np.sqrt(decision.errors[0]), TOLERANCES["error"]), 0)
    table = IntegerTable("hvt_expected_features_q16", "The sound's features.", features_q16[0])
    return render(
        "library/model.c",
        model=model,
        number=number,
        checksums=stage_checksums(model),
        features=c_array(table),
        feature_tolerance_q16=int(fixed(TOLERANCES["features"], 16)),
        errors_q32=fixed(roots**2, 32, np.uint64).tolist(),
        scores_q16=fixed(_range_around(decision.scores[0], TOLERANCES["class"]), 16).tolist(),
    )


def _range_around(values: NDArray[np.float64], tolerance: float) -> NDArray[np.float64]:
    slack = tolerance * np.maximum(np.abs(values), 1)
    return np.stack([values - slack, values + slack])

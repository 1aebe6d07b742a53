"""Teaching by eye: record or film, tap for drones, train, review, and choose the model."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from dateutil.tz import tzlocal
from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from hivetone.app.frame import back
from hivetone.app.jobs import Job
from hivetone.app.uploads import MAX_VIDEO_BYTES, receive
from hivetone.app.wording import explain
from hivetone.app.workspace import Workspace, workspace
from hivetone.audio.finding import is_audio_name, walk
from hivetone.audio.reading import probe
from hivetone.classifying.answers import PAGE, read_answers, save_answers
from hivetone.classifying.classify import classify
from hivetone.dataset.labels import load_labelled
from hivetone.dataset.taps import TAPS_FILE, Tap, add_tap, read_taps, remove_tap
from hivetone.device.recording import record
from hivetone.errors import HivetoneError, InputError
from hivetone.model.file import STARTER, STARTER_FILE, load_model, save_model
from hivetone.model.readiness import check_usable, readiness_of
from hivetone.reports.page import asset

pages = Blueprint("teach", __name__, url_prefix="/teach")

RECORD = "Recording"
_RECORDINGS, _MODELS, _REVIEWS = "recordings", "models", "reviews"
_LANE = "teach"
_LONGEST_RECORDING_S = 3600
_VIDEOS = (".mp4", ".mov", ".m4v", ".webm", ".mkv", ".3gp")

_Read = TypeVar("_Read")


class _LocalZone(tzlocal):
    """Phones stamp videos in UTC. The hive is taken to lie in this computer's zone."""

    def __str__(self) -> str:
        return "this computer's time"


def _recordings(space: Workspace) -> list[Path]:
    folder = space.path(_RECORDINGS)
    return [
        space.path(str(place / name))
        for place, names in (walk(folder) if folder.is_dir() else ())
        for name in filter(is_audio_name, names)
    ]


def _newest(space: Workspace, folder: str, pattern: str) -> Path | None:
    found = sorted(space.path(folder).glob(pattern))
    return space.path(str(found[-1])) if found else None


def _taps(space: Workspace) -> Path | None:
    table = space.path(_RECORDINGS, TAPS_FILE)
    return table if table.exists() else None


def _noted_taps(space: Workspace) -> list[Tap]:
    if not (table := _taps(space)):
        return []
    stat = table.stat()
    return _read_taps_once(table, (stat.st_size, stat.st_mtime_ns))


@lru_cache(maxsize=2)
def _read_taps_once(table: Path, version: tuple[int, int]) -> list[Tap]:
    """Reading opens every tapped recording, and a page is asked for several times a second."""
    return read_taps(table)


def _attempt(read: Callable[[], _Read], problems: list[str]) -> _Read | None:
    """One damaged file must not take the rest of the screen with it."""
    try:
        return read()
    except (HivetoneError, OSError) as error:
        problems.append(explain(error))
        return None


def _existing(folder: str, *names: str) -> Path:
    path = workspace().path(folder, *names)
    if not (path.is_relative_to(workspace().path(folder)) and path.is_file()):
        abort(404, "That file is not in the folder now. Go back to “Teach”.")
    return path


@pages.get("/")
def index() -> str:
    space = workspace()
    problems: list[str] = []
    recordings = _attempt(lambda: _recordings(space), problems) or []
    taps = _attempt(lambda: _noted_taps(space), problems) or []
    newest, review = _newest(space, _MODELS, "2*.json"), _newest(space, _REVIEWS, f"*/{PAGE}")
    model = _attempt(lambda: load_model(newest) if newest else None, problems)
    sending = space.chosen_model.exists()
    chosen = _attempt(lambda: load_model(space.chosen_model) if sending else None, problems)
    return render_template(
        "teach.html",
        problems=problems,
        recording=RECORD,
        drone_picture=asset("drone-and-worker.svg"),
        files=len(recordings),
        videos=[
            path.relative_to(space.path(_RECORDINGS)).as_posix()
            for path in recordings
            if path.suffix.lower() in _VIDEOS and path.is_relative_to(space.path(_RECORDINGS))
        ],
        taps=len(taps),
        job=space.jobs.latest(_LANE),
        model=model,
        model_name=newest and newest.stem,
        verdict=model and readiness_of(model),
        review=review and review.parent.name,
        sending=sending,
        chosen=chosen,
    )


@pages.post("/record")
def start_recording() -> ResponseReturnValue:
    space, port = workspace(), request.form["port"]
    folder = space.path(_RECORDINGS)
    space.on_sensor(
        port,
        RECORD,
        lambda job: record(
            folder,
            seconds=_LONGEST_RECORDING_S,
            controls=job.controls,
            port=port,
            wait_s=0,
            progress=job,
        ),
    )
    return back(".index")


@pages.post("/record/<job_id>/<any(tap, stop):button>")
def press(job_id: str, button: str) -> ResponseReturnValue:
    job = workspace().jobs.find(job_id)
    if not (job and job.running):
        raise InputError("The recording has ended. What it had is kept. Start another.")
    if button == "stop":
        job.controls.stop()
        return back(".index")
    job.controls.tap()
    return "", 204


@pages.post("/videos")
def add_video() -> ResponseReturnValue:
    path = receive(_RECORDINGS, MAX_VIDEO_BYTES, _check_video)
    return redirect(url_for(".video", name=path.name), 303)


def _check_video(path: Path) -> None:
    if not is_audio_name(path.name):
        raise InputError(f"{path} is not a video or a recording. Choose an MP4, MOV or WAV file.")
    probe(path)


@pages.get("/videos/<path:name>")
def video(name: str) -> str:
    path = _existing(_RECORDINGS, name)
    problems: list[str] = []
    noted = _attempt(lambda: _noted_taps(workspace()), problems) or []
    taps = [tap for tap in noted if tap.path.resolve() == path]
    return render_template("video.html", name=name, taps=taps, problems=problems)


@pages.post("/videos/<path:name>")
def tap_video(name: str) -> ResponseReturnValue:
    tap_s = request.form.get("tap_s", type=float)
    if tap_s is None:
        abort(400, "A tap needs the time in the video. Turn JavaScript on, and play the video.")
    table, path = workspace().path(_RECORDINGS, TAPS_FILE), _existing(_RECORDINGS, name)
    if "remove" in request.form:
        remove_tap(table, path, tap_s)
        return back(".index")
    add_tap(table, path, tap_s)
    return "", 204


@pages.get("/media/<path:name>")
def media(name: str) -> ResponseReturnValue:
    if not is_audio_name(name):
        abort(404)
    return send_file(_existing(_RECORDINGS, name))


@pages.post("/train")
def start_training() -> ResponseReturnValue:
    space = workspace()
    if not _recordings(space):
        raise InputError("There is nothing to learn from yet. Record, or open a video, first.")
    answered = sorted(space.path(_REVIEWS).glob("*/labels.csv"))
    data = [space.path(_RECORDINGS), *(space.path(str(table)) for table in answered)]
    model, taps = space.new_path(_MODELS, ".json"), _taps(space)
    if not taps and not load_labelled(data[:1], allow_none=True).recordings:
        raise InputError(
            "Nothing shows yet when drones flew. Record an afternoon, or open a video, and press "
            "“Drone” for each one that you see."
        )

    def work(job: Job) -> None:
        from hivetone.training.train import train

        zone = _LocalZone() if taps else None
        train(data, model, taps=taps, zone=zone, report=model.with_suffix(".html"), progress=job)

    space.jobs.start(_LANE, "Training", work)
    return back(".index")


@pages.get("/models/<name>")
def training_page(name: str) -> ResponseReturnValue:
    return send_file(_existing(_MODELS, f"{name}.html"))


@pages.post("/reviews")
def start_review() -> ResponseReturnValue:
    space = workspace()
    if not (recordings := _recordings(space)):
        raise InputError("There is nothing to review yet. Record, or open a video, first.")
    model = _newest(space, _MODELS, "2*.json") or STARTER_FILE
    folder = space.new_path(_REVIEWS)
    space.jobs.start(
        _LANE,
        "Finding doubtful clips",
        lambda job: classify(model, recordings, review=folder, progress=job).seconds,
    )
    return back(".index")


@pages.get("/reviews/<name>/")
def review(name: str) -> str:
    _existing(_REVIEWS, name, PAGE)
    return render_template("review.html", name=name)


@pages.get("/reviews/<name>/page")
def review_page(name: str) -> ResponseReturnValue:
    return send_file(_existing(_REVIEWS, name, PAGE))


@pages.route("/reviews/<name>/answers", methods=["GET", "POST"])
def answers(name: str) -> ResponseReturnValue:
    folder = _existing(_REVIEWS, name, PAGE).parent
    try:
        if request.method == "GET":
            return {"answers": read_answers(folder)}
        given = request.get_json()
        if not isinstance(given, dict) or not isinstance(given.get("answers"), dict):
            abort(400)
        return {"answers": save_answers(folder, given["answers"])}
    except (HivetoneError, OSError) as error:
        return {"error": explain(error)}, 400


@pages.post("/choose")
def choose_model() -> ResponseReturnValue:
    space, name = workspace(), request.form["model"]
    model = load_model(STARTER_FILE if name == STARTER else _existing(_MODELS, f"{name}.json"))
    check_usable(model)
    space.chosen_model.parent.mkdir(exist_ok=True)
    save_model(model, space.chosen_model)
    space.read_all()
    return back(".index")


@pages.post("/unchoose")
def stop_sending() -> ResponseReturnValue:
    workspace().chosen_model.unlink(missing_ok=True)
    return back(".index")

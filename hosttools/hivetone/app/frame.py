"""What every screen shares: navigation, styles, errors, and the buttons of a running job."""

from functools import cache

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from hivetone.app import trial
from hivetone.app.wording import explain, in_app_words
from hivetone.app.workspace import workspace
from hivetone.errors import HivetoneError
from hivetone.model.file import STARTER_FILE, load_model
from hivetone.model.readiness import readiness_of
from hivetone.reports.page import asset

TRIAL_ROOT = "/try"

pages = Blueprint("frame", __name__)
pages.add_app_template_filter(in_app_words, "plain")

_SHARED_WITH_THE_REPORT = {
    "report.css": ("page.css", "uplot/uPlot.min.css", "season.css"),
    "charts.js": ("uplot/uPlot.iife.min.js", "charts.js"),
}


def back(screen: str = "hives.index") -> ResponseReturnValue:
    """Answer a form by showing its page again, so that a reload repeats nothing."""
    return redirect(request.referrer or url_for(screen), 303)


@pages.app_template_global()
@cache
def starter_caveat() -> str:
    return readiness_of(load_model(STARTER_FILE)).reason


@pages.app_context_processor
def _for_every_page() -> dict[str, object]:
    space = workspace()
    return {"space": space, "simulated": isinstance(space, trial.Trial), "trial_root": TRIAL_ROOT}


@pages.before_app_request
def _wait_for_the_trial() -> ResponseReturnValue | None:
    space = workspace()
    is_screen = request.blueprint not in (None, pages.name)
    if isinstance(space, trial.Trial) and not space.is_ready and is_screen:
        status = 200 if request.method == "GET" else 409
        return render_template("trial.html", job=space.jobs.latest(trial.LANE)), status
    return None


@pages.post("/start")
def start_trial() -> ResponseReturnValue:
    space = workspace()
    if not isinstance(space, trial.Trial):
        abort(404)
    space.start()
    return redirect(url_for("hives.index"), 303)


@pages.get("/<any('report.css', 'charts.js'):name>")
def shared(name: str) -> Response:
    text = "\n".join(map(asset, _SHARED_WITH_THE_REPORT[name]))
    return Response(text, mimetype="text/css" if name.endswith("css") else "text/javascript")


@pages.post("/jobs/<job_id>/<any(cancel, yes, no):button>")
def press(job_id: str, button: str) -> ResponseReturnValue:
    if job := workspace().jobs.find(job_id):
        if button == "cancel":
            job.cancel()
        else:
            job.answer(button == "yes")
    return back()


@pages.app_errorhandler(HivetoneError)
@pages.app_errorhandler(OSError)
def _library_error(error: Exception) -> ResponseReturnValue:
    return render_template("error.html", message=explain(error)), 400


@pages.app_errorhandler(HTTPException)
def _http_error(error: HTTPException) -> ResponseReturnValue:
    if error.code == 403 or isinstance(error, SecurityError):
        # Whoever is refused learns nothing, not even the folder's name.
        return error
    message = error.description
    if isinstance(error, RequestEntityTooLarge):
        most = (request.max_content_length or 0) >> 20
        message = f"That is larger than the limit of {most:,} MB. Choose a smaller file."
    return render_template("error.html", message=message), error.code or 500

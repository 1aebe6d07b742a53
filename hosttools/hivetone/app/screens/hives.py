"""Which hive to open and why, each hive's charts, and the diary."""

from datetime import date

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hivetone.app.frame import back
from hivetone.app.wording import explain
from hivetone.app.workspace import workspace
from hivetone.errors import HivetoneError
from hivetone.reports.season import render_card, render_hive, render_score
from hivetone.season.diary import add_to_diary
from hivetone.season.overview import HiveOverview, SeasonOverview, diary_name, overview_of

pages = Blueprint("hives", __name__)


def _overview() -> tuple[SeasonOverview, str | None]:
    """A diary that cannot be read must not hide which hive to open."""
    space = workspace()
    if not (hives := space.hives()):
        return SeasonOverview([]), None
    try:
        return overview_of(hives, diary=space.diary if space.diary.exists() else None), None
    except (HivetoneError, OSError) as error:
        return overview_of(hives), explain(error)


def _card(hive: HiveOverview) -> str:
    return render_card(hive, url_for(".hive", name=hive.name))


@pages.get("/")
def index() -> str:
    try:
        overview, problem = _overview()
    except (HivetoneError, OSError) as error:
        return render_template("hives.html", unreadable=explain(error))
    return render_template(
        "hives.html",
        to_open=[_card(hive) for hive in overview.hives if hive.needs_action],
        others=[_card(hive) for hive in overview.hives if not hive.needs_action],
        score=render_score(overview),
        problem=problem,
    )


@pages.get("/hive")
def hive() -> str:
    overview, problem = _overview()
    hive = next((each for each in overview.hives if each.name == request.args["name"]), None)
    if hive is None:
        abort(404, "The log has no hive of that name. Choose one under “Hives”.")
    return render_template(
        "hive.html",
        hive=hive,
        diary_name=diary_name(hive.season),
        card=_card(hive),
        charts=render_hive(hive),
        today=date.today(),
        problem=problem,
    )


@pages.post("/diary")
def write_diary() -> ResponseReturnValue:
    form = request.form
    day = form.get("date", type=date.fromisoformat) if form.get("date") else date.today()
    if day is None:
        abort(400, "That is not a date. Write it as 2027-05-14.")
    event, note = form["event"], form.get("note", "")
    if event == "note" and not note.strip():
        abort(400, "The note is empty. Type one, or press what you found.")
    add_to_diary(workspace().diary, day, form["hive"], event, note)
    return back()

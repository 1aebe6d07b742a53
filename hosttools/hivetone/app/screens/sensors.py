"""The sensors that are plugged in: their state, their settings and their checks."""

from contextlib import suppress

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from hivetone.app.frame import back
from hivetone.app.workspace import workspace
from hivetone.device.calibrating import calibrate
from hivetone.device.configuring import configure
from hivetone.device.microphone import mic_test
from hivetone.device.selftest import selftest
from hivetone.errors import HivetoneError
from hivetone.link.networks import network_changes
from hivetone.season.schedule import checked_changes

pages = Blueprint("sensors", __name__, url_prefix="/sensors")

_WATCH_S = 20


@pages.get("/")
def index() -> str:
    hives = {}
    # With its neighbours, the log says more than the sensor can. “Hives” shows any error in it.
    with suppress(HivetoneError, OSError):
        by_last_day = sorted(workspace().hives(), key=lambda hive: hive.span[1])
        hives = {sensor: hive for hive in by_last_day for sensor in hive.sensors}
    return render_template("sensors.html", hives=hives)


@pages.get("/settings")
def settings() -> str:
    status = workspace().sensors.get(request.args["port"])
    if status is None:
        abort(404, "That sensor is not plugged in now. Plug it in, and find it under “Sensors”.")
    return render_template("settings.html", status=status, port=request.args["port"])


@pages.post("/read")
def read() -> ResponseReturnValue:
    workspace().read(request.form["port"])
    return back(".index")


@pages.post("/settings")
def save_settings() -> ResponseReturnValue:
    form, port = request.form, _port_of_the_same_sensor()
    hours = form.get("from_hour", -1, type=int), form.get("until_hour", -1, type=int)
    hive, apiary = form["hive"], form["apiary"]
    # Checked before the job starts, so that a mistake is shown beside what was typed.
    checked_changes(hive=hive, apiary=apiary, hours=hours)
    workspace().on_sensor(
        port,
        "Saving the settings",
        lambda job: configure(port, hive=hive, apiary=apiary, hours=hours, wait_s=0, progress=job),
    )
    return back(".index")


@pages.post("/network")
def save_network() -> ResponseReturnValue:
    form, port = request.form, _port_of_the_same_sensor()
    if "forget" in form:
        network = network_changes(forget_network=True)
    else:
        network = network_changes(
            wifi=form.get("wifi") or None,
            wifi_password=form.get("wifi_password", ""),
            broker=form.get("broker") or None,
            broker_user=form.get("broker_user", "") if form.get("broker") else None,
            broker_password=form.get("broker_password", ""),
        )
    workspace().on_sensor(
        port,
        "Setting up the network",
        lambda job: configure(port, network=network, wait_s=0, progress=job),
    )
    return back(".index")


@pages.post("/microphone")
def watch_microphone() -> ResponseReturnValue:
    port = request.form["port"]
    workspace().on_sensor(
        port,
        "Watching the microphone",
        lambda job: mic_test(
            port, seconds=_WATCH_S, on_level=job.show_level, wait_s=0, progress=job
        ),
    )
    return back(".index")


@pages.post("/selftest")
def run_selftest() -> ResponseReturnValue:
    port, space = request.form["port"], workspace()
    report = space.new_path("checks", "-selftest.txt")
    space.on_sensor(
        port, "Self-test", lambda job: selftest(port, output=report, wait_s=0, progress=job)
    )
    return back(".index")


@pages.post("/calibrate")
def run_calibration() -> ResponseReturnValue:
    port, space = request.form["port"], workspace()
    output = space.new_path("checks", "-calibration.json")
    space.on_sensor(
        port, "Calibrating", lambda job: calibrate(port, output=output, wait_s=0, progress=job)
    )
    return back(".index")


def _port_of_the_same_sensor() -> str:
    """Sensors take turns on one port, and a form may have been open since the last one."""
    port = request.form["port"]
    status = workspace().sensors.get(port)
    if status is None or status.sensor != request.form["sensor"]:
        abort(409, "The sensor that this form is for is not plugged in now. Plug it in again.")
    return port

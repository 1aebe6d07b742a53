"""The library's messages name commands and parameters. The app names its own screens instead."""

import re

from hivetone.errors import SETTING, describe

_NEW_SENSOR, _TEACH = "“New sensor”", "“Teach”"
_SCREENS = {
    "generate": _NEW_SENSOR,
    "build": _NEW_SENSOR,
    "flash": _NEW_SENSOR,
    "train": _TEACH,
    "classify": _TEACH,
    "evaluate": _TEACH,
    "sensor record": _TEACH,
    "sensor model": _TEACH,
    "sensor configure": "“Settings”",
    "sensor calibrate": "“Calibrate”",
    "sensor mic-test": "“Watch the microphone”",
    "sensor selftest": "“Self-test”",
    "sensor status": "“Read again”",
    "sensor pull": "“Read again”",
}
_REWORDED = {
    # These offer a choice that the app does not have.
    r", or [^.]*\(`(force|port)`\)": "",
    r" Many recorders run on UTC[^.]*\.| Give it if you know it[^.]*\.": "",
    r" To check it on real drones[^.]*\.": "",
    r"Give the hive's time zone[^.]*\.": "Check this computer's time zone and the files' names.",
    r"run `hivetone sensor configure` and have it trust this clock": "use “Read again” and say Yes",
    r"Record this hive with `[^.]*`": "Teach it this hive under “Teach”",
    r"Give a serial port, or [^.]*\.": "Unplug the sensor, and plug it in again.",
    r", or set HTTPS_PROXY,": "",
    r", or name a project's folder": "",
    r"Give the file as `hivetone train` wrote it": "Put back a copy of the file",
}
_COMMAND = re.compile(rf"`(?:hivetone )?({'|'.join(_SCREENS)})\b[^`]*`")
_SAME_TWICE = re.compile(r"(“[^”]+”),? and \1")


def in_app_words(message: str) -> str:
    for pattern, words in _REWORDED.items():
        message = re.sub(pattern, words, message)
    message = _COMMAND.sub(lambda command: _SCREENS[command[1]], SETTING.sub("", message))
    message = _SAME_TWICE.sub(r"\1", message)
    return message.replace("Run “", "Use “").replace("run “", "use “").replace("`", "")


def explain(error: Exception) -> str:
    return in_app_words(describe(error))

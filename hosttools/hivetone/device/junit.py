"""Verifications as JUnit XML: a suite for each device, and a case for each check."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hivetone.device.verifying import Verification
from hivetone.errors import HivetoneError
from hivetone.files import write_output
from hivetone.link.fleet import Attempt
from hivetone.paths import StrPath

_NAME = "hivetone verify"


def is_junit_file(head: bytes) -> bool:
    return f'<testsuites name="{_NAME}"'.encode() in head


def write_unfinished_junit(ports: Sequence[str], path: StrPath) -> None:
    """Call this first, so that no earlier run's green report outlives a run that dies."""
    error = HivetoneError("The verification did not finish.")
    write_junit([Attempt(port, error=error) for port in ports], path)


def write_junit(attempts: Sequence[Attempt[Verification]], path: StrPath) -> None:
    root = Element("testsuites", name=_NAME)
    for attempt in attempts:
        cases = _cases(attempt)
        suite = SubElement(root, "testsuite", name=_text(attempt.port), tests=str(len(cases)))
        for kind in ("failure", "error"):
            suite.set(f"{kind}s", str(sum(each == kind and bool(why) for _, each, why in cases)))
        if attempt.result:
            properties = SubElement(suite, "properties")
            for name, value in attempt.result.device_facts().items():
                SubElement(properties, "property", name=name, value=_text(str(value)))
        for name, kind, why in cases:
            case = SubElement(suite, "testcase", classname="hivetone.verify", name=_text(name))
            if why:
                SubElement(case, kind, message=_text(why))
    indent(root)
    write_output(Path(path), tostring(root, "utf-8", xml_declaration=True) + b"\n", is_junit_file)


def _cases(attempt: Attempt[Verification]) -> list[tuple[str, str, str | None]]:
    """Return each case's name, what kind of problem it can have, and its problem."""
    if attempt.result is None:
        return [("device", "error", str(attempt.error))]
    agreement = attempt.result.agreement
    nothing = None if agreement.clips else "no clip was compared"
    return [
        *((stage.name, "failure", stage.problem or nothing) for stage in agreement.stages),
        *((name, "failure", problem) for name, problem in attempt.result.checks.items()),
        *((str(unusable.path), "error", unusable.cause) for unusable in attempt.result.skipped),
    ]


def _text(text: str) -> str:
    """XML cannot hold control characters or stray bytes, which file names can."""
    return "".join(each if each.isprintable() or each == "\n" else "\ufffd" for each in text)

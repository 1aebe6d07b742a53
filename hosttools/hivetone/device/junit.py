"""Verifications as JUnit XML: a suite for each device, and a case for each stage."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hivetone.device.verifying import Verification
from hivetone.files import write_output
from hivetone.link.fleet import Attempt

_NAME = "hivetone verify"


def is_junit_file(head: bytes) -> bool:
    return f'<testsuites name="{_NAME}"'.encode() in head


def write_junit(attempts: Sequence[Attempt[Verification]], path: Path) -> None:
    root = Element("testsuites", name=_NAME)
    for attempt in attempts:
        cases = _cases(attempt)
        suite = SubElement(root, "testsuite", name=_text(attempt.port), tests=str(len(cases)))
        for kind in ("failure", "error"):
            suite.set(f"{kind}s", str(sum(each == kind and bool(why) for _, each, why in cases)))
        for name, kind, why in cases:
            case = SubElement(suite, "testcase", classname="hivetone.verify", name=_text(name))
            if why:
                SubElement(case, kind, message=_text(why))
    indent(root)
    write_output(path, tostring(root, "utf-8", xml_declaration=True) + b"\n", is_junit_file)


def _cases(attempt: Attempt[Verification]) -> list[tuple[str, str, str | None]]:
    """Return each case's name, what kind of problem it can have, and its problem."""
    if attempt.result is None:
        return [("device", "error", str(attempt.error))]
    agreement = attempt.result.agreement
    nothing = None if agreement.clips else "no clip was compared"
    return [(stage.name, "failure", stage.problem or nothing) for stage in agreement.stages] + [
        (str(unusable.path), "error", unusable.cause) for unusable in attempt.result.skipped
    ]


def _text(text: str) -> str:
    """XML cannot hold control characters or stray bytes, which file names can."""
    return "".join(each if each.isprintable() else "\ufffd" for each in text)

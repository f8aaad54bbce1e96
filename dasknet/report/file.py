"""`report.html` in a study's folder. Its last line says what it was made from, so a current one is left alone."""

import hashlib
from contextlib import suppress
from pathlib import Path

from dasknet.engine.task import code_version
from dasknet.errors import InputError
from dasknet.store.files import replace_bytes
from dasknet.store.study import Study

REPORT = "report.html"
ASSETS = Path(__file__).with_name("assets")


def _last_line(study: Study) -> bytes:
    made_from = [(name, record["digest"], record["finished"]) for name, record in study.records().items()]
    digest = hashlib.sha256(repr([code_version(), study.folder.name, made_from]).encode())
    for asset in sorted(ASSETS.iterdir()):
        digest.update(asset.read_bytes())
    return f"\n<!-- {digest.hexdigest()} -->\n".encode()


def is_current(study: Study) -> bool:
    line = _last_line(study)
    with suppress(OSError), (study.folder / REPORT).open("rb") as file:
        file.seek(max(file.seek(0, 2) - len(line), 0))
        return bool(file.read() == line)
    return False


def write_report(study: Study) -> None:
    """For the holder of the study's lock."""
    if not is_current(study):
        from dasknet.report.page import render

        replace_bytes(study.folder / REPORT, render(study).encode() + _last_line(study))


def update_report(study: Study) -> str:
    """Bring the report up to date, and return its path. One that is current needs no right to write."""
    if not study.records():
        raise InputError(f"{study.location} holds no finished analysis yet, so there is nothing to report.")
    if not is_current(study):
        with study.writing():
            write_report(study)
    return str(study.folder / REPORT)

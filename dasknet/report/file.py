"""`report.html` in a study's folder. The study records what it was made from, so a current one is left alone."""

import hashlib
from pathlib import Path

from dasknet.engine.task import code_version
from dasknet.errors import InputError
from dasknet.store.outputs import REPORT, plain_files
from dasknet.store.study import Study

ASSETS = Path(__file__).with_name("assets")


def _origin(study: Study) -> str:
    made_from = [(name, record["digest"], record["finished"]) for name, record in study.records().items()]
    digest = hashlib.sha256(repr([code_version(), study.folder.name, made_from]).encode())
    for asset in sorted(ASSETS.iterdir()):
        digest.update(asset.read_bytes())
    return digest.hexdigest()


def is_current(study: Study) -> bool:
    files = plain_files(study)
    return files.holds(REPORT, _origin(study)) and not files.is_users(REPORT)


def write_report(study: Study) -> None:
    """For the holder of the study's lock."""
    if not is_current(study):
        from dasknet.report.page import render

        writers = {REPORT: lambda path: path.write_bytes(render(study).encode())}
        plain_files(study).replace(writers, _origin(study), outdated=[REPORT])


def update_report(study: Study) -> str:
    """Bring the report up to date, and return its path. One that is current needs no right to write."""
    if not study.records():
        raise InputError(f"{study.location} holds no finished analysis yet, so there is nothing to report.")
    if not is_current(study):
        with study.writing():
            write_report(study)
    return str(study.folder / REPORT)

"""`dasknet report`."""

import argparse
from typing import Any

from dasknet.cli.options import add_options
from dasknet.errors import InputError
from dasknet.settings.report import ReportSettings
from dasknet.source import locate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="OUT", nargs="?", help="Folder of the study, local or s3://.")
    parser.add_argument("--out", help="The same, as the analyses take it.")
    add_options(parser, ReportSettings, "figures")


def main(values: dict[str, Any]) -> None:
    folders = [folder for key in ("study", "out") if (folder := values.pop(key))]
    if len(folders) != 1:
        raise InputError("Give one study's folder: dasknet report OUT.")
    settings = ReportSettings.parse(values)

    from dasknet.report.file import update_report
    from dasknet.store.exports import Exports
    from dasknet.store.study import Study

    study = Study(str(locate(folders[0]))).required()
    print(f"Report: {update_report(study)}")
    if settings.figures:
        from dasknet.report.figures import writers

        files = writers(study, settings.format, settings.most)
        written = Exports(locate(settings.figures), "--figures").write(study, files)
        print(f"Figures: {len(written):,} in {settings.figures}")

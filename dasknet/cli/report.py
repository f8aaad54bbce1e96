"""`dasknet report`."""

import argparse
import sys
from typing import Any

from dasknet.cli.options import add_options, add_study
from dasknet.guards.notes import listening
from dasknet.settings.report import ReportSettings
from dasknet.sources.source import locate


def configure(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_options(parser, ReportSettings, "figures")


def main(values: dict[str, Any]) -> None:
    out = values.pop("out")
    settings = ReportSettings.parse(values)

    from dasknet.report.file import update_report
    from dasknet.store.exports import Exports
    from dasknet.store.study import Study

    study = Study(str(locate(out))).required()
    with listening(lambda text: print(text, file=sys.stderr)):
        print(f"Report: {update_report(study)}")
        if settings.figures:
            from dasknet.report.figures import writers

            files = writers(study, settings.format, settings.most, settings.top)
            written = Exports(locate(settings.figures), "--figures").write(study, files)
            print(f"Figures: {len(written):,} in {settings.figures}")

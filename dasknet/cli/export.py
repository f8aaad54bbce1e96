"""`dasknet export`."""

import argparse
import sys
from typing import Any

from dasknet.cli.options import add_options, add_study
from dasknet.guards.notes import listening
from dasknet.settings.export import ExportChoice, ExportSettings


def configure(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_options(parser, ExportChoice, "export")


def main(values: dict[str, Any]) -> None:
    settings = ExportSettings.parse(values)

    from dasknet.export.formats import export

    with listening(lambda text: print(text, file=sys.stderr)):
        print(*export(settings), sep="\n")

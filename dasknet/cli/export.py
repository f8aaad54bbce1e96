"""`dasknet export`."""

import argparse
import sys
from typing import Any

from dasknet.cli.options import add_options
from dasknet.notes import listening
from dasknet.settings.export import ExportSettings


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, ExportSettings, "export")


def main(values: dict[str, Any]) -> None:
    settings = ExportSettings.parse(values)

    from dasknet.export.formats import export

    with listening(lambda text: print(text, file=sys.stderr)):
        print(*export(settings), sep="\n")

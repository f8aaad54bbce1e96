"""The commands that run one analysis."""

import argparse
from collections.abc import Iterable
from typing import Any

from dasknet.analyses import ANALYSES
from dasknet.cli.options import add_options
from dasknet.job import driver
from dasknet.settings.base import Execution


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, ANALYSES[parser.get_default("command")].settings, "analysis")
    add_options(parser, Execution, "running")


def summarise(out: str, findings: Iterable[str]) -> None:
    """The closing summary."""
    print("", *findings, "", f"Report: {out}/report.html", f"Tables: {out}/tables", sep="\n")


def main(values: dict[str, Any]) -> None:
    execution, findings = driver.analyse(values.pop("command"), values)
    summarise(execution.out, findings)

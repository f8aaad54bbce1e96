"""`dasknet simulate`: a study with a known truth."""

import argparse
import shlex
from typing import Any

from dasknet.cli.options import add_options
from dasknet.settings.simulate import SimulateSettings


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, SimulateSettings, "simulation")


def main(values: dict[str, Any]) -> None:
    settings = SimulateSettings.parse(values)

    from dasknet.simulate.study import write_study

    job = write_study(settings)
    print(
        f"Wrote the inputs and their truth to {job.parent}",
        f"Analyse them: dasknet run {shlex.quote(str(job))}",
        sep="\n",
    )

"""`dasknet demo`: simulate a study, analyse it, and compare the results with the truth."""

import argparse
from typing import Any

from dasknet.cli.analysis import summarise
from dasknet.settings.simulate import SimulateSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", default="dasknet-demo", help="A new or empty folder. Default: dasknet-demo.")
    parser.add_argument("--seed", metavar="N", help="Seed of the simulation.")


def main(values: dict[str, Any]) -> None:
    settings = SimulateSettings.parse(values)

    import dasknet
    from dasknet.simulate.study import differences_recovered, recovered, write_study

    print(f"Simulating a study in {settings.out}", flush=True)
    job = write_study(settings)
    results = dasknet.run(job)
    summarise(results.study.location, results.findings)

    print("\nSimulating treated and control cells of three donors", flush=True)
    counts = {"out": job.parent / "comparison", "study": "counts", "genes": 6000, "regulators": 100}
    experiment = write_study(SimulateSettings.parse(values | counts))
    compared = dasknet.run(experiment)
    summarise(compared.study.location, compared.findings)

    lines = [differences_recovered(compared, experiment.parent), *recovered(results, job.parent)]
    print("", "Against the planted truth:", *(f"  {line}" for line in lines), sep="\n")

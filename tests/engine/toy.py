"""A small analysis, for testing the engine."""

import numpy as np
import pandas as pd

from dasknet.arrays import blocks
from dasknet.engine.task import task
from dasknet.notes import note
from dasknet.settings.base import AnalysisSettings
from dasknet.store.results import Result
from dasknet.streams import stream


class ToySettings(AnalysisSettings):
    rows: int = 40
    power: int = 2


@task("Raising", raised=("row", "column"))
def raise_block(numbers, block, power):
    note("Numbers were raised.")
    return {"raised": numbers.array("values", block) ** power}


@task("Adding")
def add_up(parts):
    return {"sums": pd.DataFrame({"total": np.concatenate([part.array("raised") for part in parts]).sum(axis=1)})}


def analyse(run, settings):
    numbers = run.put("numbers", {"values": stream(settings.seed).normal(size=(settings.rows, 3))})
    parts = run.map(raise_block, [(numbers, block, settings.power) for block in blocks(settings.rows, 10)])
    return Result(tables={"sums": run.one(add_up, parts).table("sums")}, findings=["Added."])

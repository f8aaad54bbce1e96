import time

import numpy as np

from dasknet.engine.order import Step
from dasknet.engine.shared import shared
from dasknet.engine.task import task
from dasknet.store.results import Result
from tests.engine.toy import ToySettings, run_steps

EVENTS = []


def load_numbers(stored, factor):
    EVENTS.append("loaded")
    return stored.array("values") * factor


@task("Picking")
def pick(numbers, position):
    return {"number": numbers[position]}


@task("Waiting")
def wait(name, number):
    EVENTS.append(name)
    time.sleep(0.03)
    return {}


def events_of(out, stage, workers):
    EVENTS.clear()
    run_steps(out, Step("toy", stage, ToySettings()), workers=workers)
    return EVENTS


def test_a_shared_value_is_loaded_once_and_its_arguments_decide_what_is_redone(out):
    def stage(run, _):
        stored = run.put("numbers", {"values": np.arange(12)})
        for factor in (2, 3):
            parts = run.map(pick, [(shared(load_numbers, stored, factor), position) for position in range(12)])
            assert [part.value("number") for part in parts] == list(range(0, 12 * factor, factor))
        return Result()

    assert events_of(out, stage, workers=4) == ["loaded", "loaded"]


def test_work_that_two_steps_ask_for_at_once_is_done_once(out):
    def stage(run, _):
        run.together(*[lambda: run.one(wait, "same", 0)] * 3)
        return Result()

    assert events_of(out, stage, workers=3) == ["same"]


def test_a_short_stage_goes_ahead_of_a_long_one_that_came_first(out):
    def stage(run, _):
        def short():
            while not EVENTS:
                time.sleep(0.005)
            run.one(wait, "short", 0)

        run.together(lambda: run.map(wait, [("long", number) for number in range(60)]), short)
        return Result()

    assert events_of(out, stage, workers=1)[-1] == "long"

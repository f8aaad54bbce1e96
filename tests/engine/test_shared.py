import threading
import time

import numpy as np

from dasknet.engine.order import Step
from dasknet.engine.shared import shared
from dasknet.engine.task import task
from dasknet.store.results import Result
from tests.engine.toy import Numbers, ToySettings, Value, run_steps, wait_until

EVENTS = []


def load_numbers(stored, factor):
    EVENTS.append("loaded")
    return stored.read().values[:, 0] * factor


@task("Picking")
def pick(numbers, position) -> Value:
    return Value(numbers.read()[position])


@task("Waiting")
def wait(name, number) -> Value:
    EVENTS.append(name)
    time.sleep(0.03)
    return Value()


def events_of(out, stage, workers):
    EVENTS.clear()
    run_steps(out, Step("toy", stage, ToySettings()), workers=workers)
    return EVENTS


def test_a_shared_value_is_loaded_once_and_its_arguments_decide_what_is_redone(out):
    def stage(run, _):
        stored = run.put(Numbers(np.arange(12)[:, None]))
        for factor in (2, 3):
            parts = run.submit(pick(shared(load_numbers, stored, factor), position) for position in range(12))
            assert [part.read().value for part in parts] == list(range(0, 12 * factor, factor))
        return Result()

    assert events_of(out, stage, workers=4) == ["loaded", "loaded"]


def test_work_that_is_asked_for_twice_is_done_once(out):
    def stage(run, _):
        for _ in range(3):
            run.submit(wait("same", 0))
        return Result()

    assert events_of(out, stage, workers=3) == ["same"]


def test_a_short_stage_goes_ahead_of_a_long_one_that_came_first(out):
    def stage(run, _):
        run.submit(wait("long", number) for number in range(60))
        wait_until(lambda: EVENTS)
        run.submit(wait("short", 0))
        return Result()

    assert events_of(out, stage, workers=1)[-1] == "long"


RELEASED = threading.Event()


@task("Holding")
def hold() -> Value:
    return Value(RELEASED.wait(60))


def test_a_stage_reads_one_task_while_another_runs(out):
    def stage(run, _):
        held = run.submit(hold())
        for round_ in range(2):
            run.submit(wait("quick", round_)).read()
        RELEASED.set()
        return Result(findings=[str(held.read().value)])

    assert run_steps(out, Step("toy", stage, ToySettings())) == ["True"]

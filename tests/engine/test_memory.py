import gzip
import time

import numpy as np
import pytest

from dasknet import InputError, find_modules
from dasknet.engine.cost import Cost
from dasknet.engine.order import Step
from dasknet.engine.task import task
from dasknet.guards.memory import container_limits
from dasknet.simulate.expression import simulate_expression
from dasknet.store.results import Result
from tests.engine.toy import Numbers, ToySettings, Value, run_steps

RUNNING = []


@task("Holding", lambda size, _: Cost(memory=size))
def hold(size, number) -> Value:
    RUNNING.append(number)
    time.sleep(0.05)
    company = len(RUNNING)
    RUNNING.remove(number)
    return Value(company)


def most_at_once(out, size, limit):
    def stage(run, _):
        parts = run.submit(hold(size, number) for number in range(8))
        return Result(findings=[str(max(part.read().value for part in parts))])

    return int(run_steps(out, Step("toy", stage, ToySettings()), workers=4, memory_limit=limit)[0])


def test_tasks_run_together_only_while_they_fit(tmp_path):
    assert most_at_once(tmp_path / "one", 3e8, "1GB") == 1
    assert most_at_once(tmp_path / "two", 2e8, "1GB") <= 2


def test_a_task_that_cannot_fit_is_refused_with_the_numbers(out):
    with pytest.raises(InputError, match=r"Holding: one task needs about 3\.4 GB of memory, and this run has 2\.0 GB"):
        most_at_once(out, 3e9, "2GB")


@task("Summing")
def add(stored) -> Value:
    return Value(stored.read().values.sum())


def test_a_task_that_declares_nothing_is_refused_by_the_size_of_its_inputs(out):
    def stage(run, _):
        run.submit(add(run.put(Numbers(np.zeros((10_000_000, 1))))))

    with pytest.raises(InputError, match=r"Summing: one task needs about 0\.6 GB of memory, and this run has 0\.5 GB"):
        run_steps(out, Step("toy", stage, ToySettings()), memory_limit="500MB")


def test_a_table_is_refused_by_its_unpacked_size_before_it_is_held(tmp_path):
    (tmp_path / "e.tsv.gz").write_bytes(gzip.compress(b"gene\ta\tb\n" + b"g\t1\t2\n" * 15_000_000, 1))
    with pytest.raises(InputError, match=r"Reading the first .* of .*e\.tsv\.gz needs about .* this run has 0\.5 GB"):
        find_modules(tmp_path / "e.tsv.gz", simulate_expression(100, 4, 2).binding, memory_limit="500MB", quiet=True)


def test_limits_are_found_above_the_process_in_both_kinds_of_control_group(tmp_path):
    (tmp_path / "groups").write_text("0::/slurm/job/step\n3:cpu:/x\n4:memory:/docker/hidden\n")
    limits = {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": 4000, "memory/memory.limit_in_bytes": 9000}
    for name, limit in limits.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n")
    assert list(container_limits(tmp_path / "groups", tmp_path)) == [4000, 9000]

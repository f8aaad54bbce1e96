from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import SchedulerPlugin

import dasknet
from dasknet import InputError
from dasknet.cli import run as run_command
from dasknet.engine import clients, cost
from dasknet.job.estimates import estimates
from dasknet.job.file import read_job
from dasknet.job.steps import steps_of
from dasknet.motifs.tasks import costs as scan_costs
from dasknet.store.status import read_status

JOBS = Path(__file__).parents[2] / "jobs"


class Dependencies(SchedulerPlugin):
    """The number of tasks that each task depends on in the scheduler."""

    def __init__(self):
        self.counts = {}

    def update_graph(self, scheduler, *, keys, **_):
        self.counts |= {key: len(scheduler.tasks[key].dependencies) for key in keys}


@pytest.fixture(scope="module")
def dependencies():
    return Dependencies()


@pytest.fixture(scope="module")
def simulated(tmp_path_factory, dependencies):
    """The study of the example job."""
    connected = clients.connected

    @contextmanager
    def watched(execution):
        with connected(execution) as client:
            client.cluster.scheduler.add_plugin(dependencies)
            yield client

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clients, "connected", watched)
        return dasknet.run(JOBS / "simulated.toml", out=tmp_path_factory.mktemp("job") / "study", quiet=True)


def job_on(simulated, folder, text):
    (folder / "job.toml").write_text(f"out = 'study'\ndata = '{simulated.study.location}/simulated'\n{text}")
    return folder / "job.toml"


def tables(results):
    return {path.name: path.read_bytes() for path in Path(results.study.location).glob("tables/*")}


def test_the_simulated_job_runs_every_analysis_and_then_nothing_again(simulated):
    kinds = {name.partition(".")[0] for name in simulated.provenance}
    assert kinds == {"modules", "binding", "peaks", "network", "enrich", "survival"}
    assert set(simulated.enrichment.analysis) == {"modules", "network"}
    before = tables(simulated), simulated.provenance
    again = dasknet.run(JOBS / "simulated.toml", out=simulated.study.location, quiet=True)
    assert (tables(again), again.provenance) == before
    assert not read_status(again.study).stages


def test_the_scheduler_holds_the_graph_under_readable_names(simulated, dependencies):
    counts = dependencies.counts
    assert np.mean([count > 0 for count in counts.values()]) >= 0.7, Counter(
        key[0] for key in counts if not counts[key]
    )
    assert all(address.startswith(simulated.study.location) and name in address for name, address, *_ in counts)


def tasks_of(results, name):
    return len(list(Path(results.study.location).glob(f"study.zarr/work/{name}/*-*")))


@pytest.mark.slow
def test_the_size_of_the_tasks_changes_no_table(simulated, tmp_path, monkeypatch):
    """The scan is too quick here to be cut by its time. The blocks of `peaks` follow from its data alone."""
    monkeypatch.setattr(cost, "TASK_SECONDS", 0.015)
    monkeypatch.setattr(scan_costs, "MOST_BASES", 200_000)
    finer = dasknet.run(JOBS / "simulated.toml", out=tmp_path, quiet=True)
    assert [name for name, table in tables(finer).items() if table != tables(simulated)[name]] == []
    assert [name for name in finer.provenance if tasks_of(finer, name) <= tasks_of(simulated, name)] == ["peaks"]


def test_the_dry_run_counts_about_as_many_tasks_as_ran(simulated, dependencies):
    job = read_job(JOBS / "simulated.toml", {})
    estimated = estimates(job, steps_of(job, f"{simulated.study.location}/simulated"))
    for name, estimate in estimated.items():
        ran = sum(f"/work/{name}/" in address for _, address, *_ in dependencies.counts)
        assert ran / 4 <= estimate.tasks <= ran * 4, name


@pytest.mark.slow
def test_binding_feeds_modules_as_its_own_scan_would(simulated, tmp_path):
    inputs = Path(simulated.study.location, "simulated/time_course")
    text = (
        "[modules]\nexpression = 'time_course/expression.tsv'\npermutations = 100\n[binding]\nmotif-p-value = {}\n"
        "genome = 'time_course/genome.fa'\nannotation = 'time_course/genes.gtf'\nmotifs = 'time_course/motifs.meme'"
    )
    first = tables(dasknet.run(job_on(simulated, tmp_path, text.format(1e-4)), quiet=True))
    fed = tables(dasknet.run(job_on(simulated, tmp_path, text.format(1e-5)), quiet=True))
    scan = {"genome": inputs / "genome.fa", "annotation": inputs / "genes.gtf", "motifs": inputs / "motifs.meme"}
    assert tables(dasknet.find_modules(inputs / "expression.tsv", **scan, motif_p_value=1e-5, permutations=100)) == fed
    assert fed["edges.tsv"] != first["edges.tsv"]


@pytest.mark.parametrize("is_dry", [False, True])
@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("[survival]\ncohort = 'cohort/expression.tsv'\nclinical = 'cohort/clinical.tsv'\ntime-column = 'tim'", "tim"),
        ("[enrich]\ngene-sets = 'gene_sets.gmt'\nontology = 'binding.tsv'", "binding.tsv"),
    ],
)
def test_a_fault_in_the_last_section_stops_the_job_before_any_work(simulated, tmp_path, last, message, is_dry):
    job = job_on(simulated, tmp_path, f"[modules]\nexpression = 'expression.tsv'\nbinding = 'binding.tsv'\n{last}")
    with pytest.raises(InputError, match=rf"job.toml, \[(survival|enrich)\]: .*{message}"):
        run_command.main({"job": job, "dry_run": is_dry})
    assert not list(tmp_path.glob("study/study.zarr/work/*/find_components-*"))


def test_a_dry_run_matches_identifiers_and_writes_nothing(simulated, tmp_path, capsys):
    run_command.main({"job": JOBS / "simulated.toml", "out": tmp_path / "study", "dry_run": True})
    assert "Estimates" in capsys.readouterr().out
    pd.DataFrame(np.eye(30), [f"other{number}" for number in range(30)]).add_prefix("s").to_csv(tmp_path / "other.csv")
    job = job_on(simulated, tmp_path, f"[modules]\nexpression = '{tmp_path}/other.csv'\nbinding = 'binding.tsv'")
    with pytest.raises(InputError, match="other1"):
        run_command.main({"job": job, "dry_run": True})
    assert not (tmp_path / "study").exists()


@pytest.mark.slow
def test_the_yeast_job_finds_the_cell_cycle(data, tmp_path):
    results = dasknet.run(JOBS / "yeast-cell-cycle.toml", data=data, out=tmp_path, quiet=True)
    assert {"MBP1", "SWI4", "FKH2"} <= set(results.regulators.query("active").regulator)
    assert (results.enrichment.q_value < 1e-3).any()


@pytest.mark.slow
def test_the_estrogen_job_finds_the_receptors_targets(data, tmp_path):
    for name in ("human", "genesets", "cohorts", "er/carroll", "er/peaks"):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).symlink_to(data / name)
    rows = [f"A{time},{time}min,peaks/A{time}_peaks.bed.gz" for time in (0, 45, 90)]
    (tmp_path / "data/er/chip.csv").write_text("\n".join(["sample,time,peaks", *rows]))
    hours = pd.read_csv(data / "er/carroll/samples.tsv", sep="\t", index_col="sample").hours
    hours.map("{}h".format).rename("time").to_csv(tmp_path / "data/er/samples.csv")
    results = dasknet.run(JOBS / "estrogen-response.toml", data=tmp_path / "data", out=tmp_path / "study", quiet=True)
    assert "GREB1" in set(results.network_edges.query("weight > 0").target)
    assert "HALLMARK_ESTROGEN_RESPONSE_EARLY" in set(results.enrichment.query("q_value < 0.01").term)
    assert set(results.survival.cohort) == {"NKI", "Miller", "UNC"}

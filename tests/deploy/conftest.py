import pytest

import dasknet
from dasknet.settings.simulate import SimulateSettings
from dasknet.simulate.study import write_study
from tests.deploy.bed import AWKWARD, results

BINDING = """
[binding]
genome = "time_course/genome.fa"
annotation = "time_course/genes.gtf"
motifs = "time_course/motifs.meme"
"""


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """A job file with every analysis, beside its simulated inputs. The network calls the peaks."""
    folder = tmp_path_factory.mktemp("inputs") / AWKWARD
    file = write_study(SimulateSettings(out=folder, genes=400, samples=16, regulators=12, peaks=300, times=5))
    file.write_text(file.read_text() + BINDING)
    return file


@pytest.fixture(scope="session")
def local(job, tmp_path_factory):
    """The results of that job on this machine alone."""
    out = tmp_path_factory.mktemp("local")
    dasknet.run(job, out=out, quiet=True)
    names = ("regulators", "binding", "sweep", "network_edges", "enrichment", "survival")
    assert {f"tables/{name}.tsv" for name in names} <= results(out).keys()
    return results(out)

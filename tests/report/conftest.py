import pytest

import dasknet
from dasknet.simulate.cohort import write_cohort, write_gene_sets
from dasknet.simulate.expression import simulate_expression
from dasknet.simulate.time_course import simulate_time_course
from tests.report.browser import CHROMIUM, DRIVER, Browser


@pytest.fixture(scope="session")
def browser():
    if not (CHROMIUM and DRIVER):
        pytest.skip("no browser: install chromium and chromedriver")
    opened = Browser()
    yield opened
    opened.driver.quit()


@pytest.fixture(scope="session")
def awkward():
    """Names that would do harm if they were taken for markup, code or paths."""
    return {
        "regulator": "</script><img src=x onerror=alert(1)>",
        "other": "../a'b\"c{{7*7}}\\",
        "gene": "<b>&amp;G",
        "condition": "<!--β<script>",
    }


@pytest.fixture(scope="session")
def study(tmp_path_factory, awkward):
    """A study with every analysis. Its first two active regulators, a gene and a condition have awkward names."""
    inputs, out = tmp_path_factory.mktemp("private") / "lab notes", tmp_path_factory.mktemp("report") / "study"
    running = {"out": out, "quiet": True}
    course = simulate_time_course(inputs, genes=200, peaks=250, hubs=3, times=4)
    dasknet.infer_network(**course, **running)
    dasknet.scan_promoters(course["genome"], course["annotation"], course["motifs"], **running)

    made = simulate_expression(400, 24, 14, active=0.3, bound=0.1, false_sites=0.3, noise=0.5, shift=2)
    first, second = made.activities.columns[:2]
    gene = made.true_edges.merge(made.binding, on=["source", "target"]).target.iloc[0]
    names = dict(zip((first, second, gene, "treated"), awkward.values(), strict=True))
    names[made.activities.columns[2]] = "HUB1"  # It has a motif.
    expression = made.expression.rename(index=names)
    binding, samples = made.binding.replace(names), made.samples.replace(names | {"control": "plain"})
    dasknet.find_modules(expression, binding, samples=samples, permutations=200, **running)

    targets = made.true_edges.replace(names).groupby("source").target.agg(list)
    genes = sorted({*expression.index, *dasknet.open_study(out).snr.gene})
    root_targets = dasknet.open_study(out).network_edges.query("source == 'ROOT'").target.unique()
    sets = write_gene_sets(inputs / "sets.gmt", genes, {**targets, "under the root": list(root_targets)}, decoys=10)
    dasknet.enrich_modules(sets, **running)
    cohort = write_cohort(inputs / "cohort", list(expression.index), targets[awkward["regulator"]], patients=80)
    return dasknet.assess_survival(*cohort, random_signatures=39, name="trial", **running)

import numpy as np
import pandas as pd
import pytest

import dasknet
from dasknet.simulate.cohort import write_cohort, write_gene_sets
from dasknet.simulate.expression import simulate_expression
from dasknet.simulate.time_course import simulate_time_course
from tests.report.browser import PROGRAMS, Browser


def _opened(name):
    if not all(PROGRAMS[name]):
        pytest.skip(f"no browser: install {name} and its driver")
    opened = Browser(name)
    yield opened
    opened.driver.quit()


@pytest.fixture(scope="session")
def browser():
    yield from _opened("chromium")


@pytest.fixture(scope="session")
def firefox():
    yield from _opened("firefox")


@pytest.fixture(scope="session")
def compared(tmp_path_factory):
    """Two conditions against a control. TF1 rises in both, and TF2 falls and TF10 to TF14 rise in `late` alone.

    G1 is a target of TF2 alone. The sheet's order of conditions is not the alphabet's.
    """
    random, genes = np.random.default_rng(0), pd.Index([f"G{k}" for k in range(1500)])
    names = ["TF2", "TF1", *(f"TF{k}" for k in range(3, 31))]
    binding = pd.DataFrame({"source": np.repeat(names, 30), "target": genes[:900]})
    samples = pd.DataFrame(
        {"sample": [f"S{k}" for k in range(9)], "condition": np.repeat(["dmso", "late", "early"], 3)}
    )
    values = pd.DataFrame(random.normal(8, 0.2, (len(genes), 9)), genes, samples["sample"])
    is_late, is_treated = (samples.condition == "late").to_numpy(), (samples.condition != "dmso").to_numpy()
    for name, effect in {
        "TF1": 3 * is_treated,
        "TF2": -2 * is_late,
        **{f"TF{k}": 2 * is_late for k in range(10, 15)},
    }.items():
        values.loc[binding.target[binding.source == name]] += effect
    running = {"out": tmp_path_factory.mktemp("compared") / "study", "quiet": True}
    dasknet.find_modules(values, binding, samples=samples, expression_scale="log", max_set_size=1, **running)
    return dasknet.enrich_modules(binding.set_axis(["term", "gene"], axis=1), **running)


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
    course = simulate_time_course(inputs, genes=400, peaks=450, hubs=3, times=6)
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
    return dasknet.assess_survival(*cohort, random_signatures=39, name="trial", covariates="age", **running)

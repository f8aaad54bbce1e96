import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import dasknet
from dasknet import InputError
from dasknet.engine import cost
from dasknet.simulate.time_course import score_time_course


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def infer(options, **changes):
    return dasknet.infer_network(**options | changes, quiet=True)


@pytest.fixture(scope="module")
def ready(course, study):
    """The simulated study with its peaks called already."""
    peaks = study.consensus_peaks[["chrom", "start", "end"]]
    matrix = peaks.join(study.peak_matrix.reset_index(drop=True))
    return course[1] | {"chip": None, "peak_matrix": matrix}


@pytest.fixture(scope="module")
def root_only(ready):
    return ready | {"genome": None, "motifs": None}


def test_the_planted_network_is_found_from_reads(course, study):
    scores = score_time_course(study, course[0])
    assert (scores["hubs_found"], scores["false_hubs"]) == (1, 0)
    assert scores["confident_edges"] > 900
    assert scores["signs_right"] >= 0.9
    assert 0.85 <= scores["coverage"] <= 0.95
    assert scores["aupr"] > 0.85


def test_calibrated_has_twice_the_aupr_of_published(course, study, ready):
    published = infer(ready, method="published", min_probability=0)
    assert published.network_edges.groupby("time")["weight"].agg(lambda w: w.abs().max()).eq(1).all()
    assert score_time_course(study, course[0])["aupr"] > 2 * score_time_course(published, course[0])["aupr"]


@pytest.mark.parametrize("axis", [0, 1])
def test_shuffled_expression_gives_next_to_no_confident_edges(ready, axis):
    expression = read(ready["expression"])
    shuffled = expression.set_axis(np.random.default_rng(0).permutation(expression.axes[axis]), axis=axis)
    assert (infer(ready, expression=shuffled).network_edges["probability"] >= 0.9).sum() <= 10


@pytest.mark.slow
def test_the_edges_between_hubs_hardly_depend_on_the_seed(ready):
    def among_hubs(seed):
        edges = infer(ready, min_probability=0, seed=seed).network_edges
        return edges[edges["target"].isin(edges["source"])].groupby(["source", "target"])["probability"].max()

    assert (among_hubs(0) - among_hubs(1)).abs().max() < 0.25


def test_tables_agree_with_each_other(study):
    edges = study.network_edges
    assert (edges["lower"].between(-1, edges["weight"]) & edges["upper"].between(edges["weight"], 1)).all()
    assert edges["probability"].between(0, 1.000001).all()
    assert (
        edges.query("binding == 'measured'").groupby(["source", "time"]).size().to_dict()
        == study.hub_targets.set_index(["hub", "time"])["n_targets"].to_dict()
    )
    assert set(edges["binding"]) == {"measured", "none"}
    assert edges.query("binding == 'none'")["probability"].max() < 0.5
    assert edges.query("time == 0")["probability"].max() < 0.5
    assert set(edges["target"][edges["layer"] == 1]) == {"ROOT"}
    assert (edges.groupby(["time", "target"])["layer"].nunique() == 1).all()
    assert set(edges["layer"]) == {1, 2, 3}
    cores = study.core_modules
    assert cores["hubs"].str.startswith("ROOT,").all()
    assert cores["patterns"].str.contains("feed-forward").any()
    assert cores["n_targets"].tolist() == study.modules.groupby(["module", "time"]).size().tolist()
    assert study.hub_motifs.groupby("hub").size().to_dict() == dict.fromkeys(["HUB1", "HUB2", "HUB3", "ROOT"], 12)


def test_changes_are_mostly_true(course, study):
    truth = pd.read_csv(course[0] / "true_edges.tsv", sep="\t").set_index(["time", "source", "target"])["weight"]
    changes = study.network_changes
    before, after = (
        np.sign(truth.reindex(pd.MultiIndex.from_frame(changes[[time, "source", "target"]])).fillna(0).to_numpy())
        for time in ("time_before", "time")
    )
    assert set(changes["change"]) == {"gained", "lost", "flipped"}
    assert (before != after).mean() > 0.6


def test_order_and_cluster_change_nothing(root_only, scheduler, tmp_path):
    expression = read(root_only["expression"]).iloc[:400]
    infer(root_only, expression=expression, out=tmp_path / "a", workers=1)
    backwards = {"expression": expression.iloc[::-1, ::-1], "peak_matrix": root_only["peak_matrix"][::-1]}
    found = infer(root_only, **backwards, out=tmp_path / "b", scheduler=scheduler)
    for table in (tmp_path / "a/tables").iterdir():
        assert table.read_bytes() == (tmp_path / "b/tables" / table.name).read_bytes(), table.name
    assert set(found.network_edges["source"]) == set(found.modules["module"]) == {"ROOT"}


@pytest.mark.parametrize("method", ["calibrated", "published"])
def test_the_size_of_a_task_changes_nothing(course, method, monkeypatch, tmp_path):
    folder, options = course
    binding = pd.read_csv(folder / "true_edges.tsv", sep="\t")[["source", "target"]].drop_duplicates()
    expression = read(options["expression"]).iloc[:150]
    given = {"expression": expression, "samples": options["samples"], "binding": binding, "method": method}
    infer(given, out=tmp_path / "large", min_probability=0)
    monkeypatch.setattr(cost, "TASK_SECONDS", {"calibrated": 4e-3, "published": 3e-5}[method])
    infer(given, out=tmp_path / "small", min_probability=0)
    for table in (tmp_path / "large/tables").iterdir():
        assert table.read_bytes() == (tmp_path / "small/tables" / table.name).read_bytes(), table.name


@pytest.mark.slow
def test_users_add_and_remove_hubs_and_join_another_factor(course, study, tmp_path):
    peaks = study.consensus_peaks[["chrom", "start", "end"]]
    rows = [("other", "30min", "HUB1", tmp_path / "other.bed")]
    peaks[::7].to_csv(rows[0][3], sep="\t", header=False, index=False)
    for name in ("chip_0min", "chip_80min"):
        peaks[study.peak_presence[name].to_numpy()].to_csv(tmp_path / name, sep="\t", header=False, index=False)
        rows.append((name, name[5:], None, tmp_path / name))
    chip = pd.DataFrame(rows, columns=["sample", "time", "factor", "peaks"]).astype({"peaks": str})
    found = infer(course[1], chip=chip, root="root", add_hubs=["decoy1"], remove_hubs=["HUB2"])
    assert (
        set(found.hubs.query("selected")["hub"]) == set(found.hub_targets["hub"]) == {"ROOT", "HUB1", "HUB3", "DECOY1"}
    )
    assert found.hub_targets.query("hub == 'HUB1'")["n_targets"].nunique() == 1
    labels = found.hub_targets.query("hub == 'ROOT'")["binding"]
    assert labels.tolist() == ["measured"] * 3 + ["carried"] * 4
    from_root = found.network_edges.query("source == 'ROOT'")
    assert set(from_root["binding"][from_root["time"] > 80]) == {"carried"}
    assert any("was not measured at" in finding for finding in found.findings)


def test_a_signed_binding_table_stands_in_for_chip(course):
    folder, options = course
    truth = pd.read_csv(folder / "true_edges.tsv", sep="\t").drop_duplicates(["source", "target"])
    true = truth[["source", "target"]].assign(weight=np.sign(truth["weight"]))
    false = true.assign(target=np.random.default_rng(0).choice(read(options["expression"]).index, len(true)))
    found = dasknet.infer_network(
        options["expression"], options["samples"], binding=pd.concat([true, false]), quiet=True
    )
    confident = found.network_edges.query("probability > 0.9").merge(true, "left", on=["source", "target"])
    assert len(confident) > 500
    assert (confident["weight_x"] * confident["weight_y"] > 0).mean() > 0.85


@pytest.mark.slow
def test_rates_follow_occupancy_without_delay(course, root_only):
    occupancy = root_only["peak_matrix"].iloc[:, 3:].mean().to_numpy()
    bound = read(course[0] / "true_edges.tsv")["target"].unique()
    expression = read(root_only["expression"])
    expression[:] = np.random.default_rng(0).normal(8, 0.1, expression.shape)
    expression.loc[bound[::2]] += occupancy.repeat(3) / occupancy.max()
    edges = infer(root_only, expression=expression, rates=True).network_edges
    assert edges["target"].isin(bound[::2]).mean() > 0.95
    assert edges["target"].nunique() > len(bound) / 4
    assert (edges["weight"] > 0).mean() > 0.95


def test_open_chromatin_needs_no_root_and_three_times_tell_little(tmp_path):
    """Regions of A open early and those of B late. C marks the same regions as A, so the two cannot be told apart."""
    random = np.random.default_rng(0)
    names, starts, kind = [f"g{k}" for k in range(400)], np.arange(1, 401) * 300_000, np.arange(400) % 5
    courses = np.array([[0, 1, 1], [0, 0, 1], [0, 0, 0], [0, 0, 0], [0, 0, 0]])[kind]
    genes = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 900, "name": names, "n": 0, "strand": "+"})
    genes.to_csv(tmp_path / "genes.bed", sep="\t", header=False, index=False)
    times, labels = ["0min", "20min", "60min"], ["min.0", "min.20", "min.60"]
    regions = genes[["chrom", "start", "end"]].join(pd.DataFrame(random.poisson(40 + 300 * courses), columns=labels))
    marks = {name: np.where(kind == own, 7.5, np.nan) for name, own in {"A": 0, "B": 1, "C": 0}.items()}
    levels = pd.DataFrame(np.repeat(8 + 2 * courses, 2, axis=1) + random.normal(0, 0.1, (400, 6)), names).add_prefix(
        "s"
    )
    found = dasknet.infer_network(
        levels + random.normal(size=(400, 1)), pd.DataFrame({"sample": levels.columns, "time": np.repeat(times, 2)}),
        rates=True, peak_matrix=regions.assign(cluster=kind + 1, **marks), annotation=tmp_path / "genes.bed",
        min_probability=0.9, quiet=True,
    )  # fmt: skip
    edges, groups = found.network_edges, found.network_groups
    assert set(found.hub_targets["hub"]) == {"A", "B", "C"}
    late = edges[edges["source"] == "B"]
    assert set(late["time"]) == {60}
    assert set(late["target"]) <= set(names[1::5])
    assert len(late) > 75
    assert set(groups["sources"]) <= {"A,C", "C,A"}
    assert set(groups["target"]) <= set(names[::5])
    assert groups["target"].nunique() > 50
    assert any("Three times tell little" in finding for finding in found.findings)


def test_open_chromatin_takes_its_hubs_from_the_genome(course, ready):
    found = infer(ready, root=None)
    scores = score_time_course(found, course[0])
    assert (scores["hubs_found"], scores["false_hubs"]) == (1, 0)
    truth = pd.read_csv(course[0] / "true_edges.tsv", sep="\t")
    from_root = found.network_edges.query("source == 'ROOT'").merge(truth, "left", on=["time", "source", "target"])
    assert len(from_root) > 200
    assert (from_root["weight_x"] * from_root["weight_y"] > 0).mean() > 0.85


def test_modules_gives_each_gene_the_same_sign(course, root_only):
    options = root_only | {"expression": read(root_only["expression"]).iloc[:600]}
    network = infer(options, min_probability=0).network_edges.query("time == 80")
    samples = read(options["samples"]).query("time in ['0min', '80min']").rename(columns={"time": "condition"})
    bound = read(course[0] / "true_edges.tsv")[["target"]].drop_duplicates().assign(source="ROOT")
    modules = dasknet.find_modules(
        options["expression"][samples.index], bound, samples=samples, reference="0min", min_probability=0, quiet=True
    ).edges
    both = network.merge(modules, on=["source", "target"])
    is_opposed = both["weight_x"] * both["weight_y"] < 0
    is_probable = both[["probability_x", "probability_y"]] >= 0.5
    assert is_probable.all(axis=1).sum() > 50
    assert not (is_opposed & is_probable["probability_x"]).any()
    assert is_opposed[is_probable.any(axis=1)].mean() < 0.1


@pytest.mark.slow
def test_dream4_from_expression_alone(data):
    series = read(data / "simulated/dream4_net2_timeseries.tsv.gz")
    samples = series.columns.str.extract(r"(?P<series>r\d+)_t(?P<time>\d+)").assign(sample=series.columns)
    edges = dasknet.infer_network(series, samples, expression_scale="log", min_probability=0, quiet=True).network_edges
    scores = edges.groupby(["source", "target"])["probability"].mean()
    truth = pd.MultiIndex.from_frame(pd.read_csv(data / "simulated/dream4_net2_true_edges.tsv", sep="\t"))
    assert len(scores) == 100 * 99
    assert average_precision_score(scores.index.isin(truth), scores) > 0.22


def test_a_list_limits_the_regulators_and_tells_the_column_of_genes(course):
    expression = read(course[1]["expression"]).iloc[:30].rename_axis("gene_name").reset_index()
    expression.index = pd.Index([f"locus{row}" for row in range(30)], name="gene_id")
    listed = pd.DataFrame({"gene": ["hub1", "HUB2", "absent"]})
    found = dasknet.infer_network(expression, course[1]["samples"], regulators=listed, min_probability=0, quiet=True)
    assert set(found.network_edges["source"]) == {"HUB1", "HUB2"}
    assert any("absent" in note for note in found.notes)


def test_bad_input_names_the_cause(ready):
    samples, matrix = read(ready["samples"]), ready["peak_matrix"]
    cases = {
        "only 2 times, and a network needs at least three": {"samples": samples.iloc[:6]},
        "in any one condition and series": {"samples": samples.assign(condition=samples["time"])},
        "no column called time": {"samples": samples.rename(columns={"time": "batch"})},
        "gives its times a unit": {"samples": samples.assign(time=np.arange(7).repeat(3))},
        "root ROOTS is nowhere in the data.*Did you mean ROOT": {"root": "ROOTS"},
        "no motif of the hub HUB9": {"add_hubs": ["HUB9"]},
        "past the end.*genome builds": {
            "peak_matrix": matrix.assign(start=matrix["start"] * 2, end=matrix["end"] + matrix["start"])
        },
        "nor any other is enriched.*genome builds": {
            "peak_matrix": matrix.assign(start=matrix["start"] - 431, end=matrix["end"] - 431).query("start > 0")
        },
        "names no factor. Give --root": {"root": None, "genome": None, "motifs": None},
        "go together": {"motifs": None},
    }
    for message, changes in cases.items():
        with pytest.raises(InputError, match=message):
            infer(ready, **changes)


def test_two_conditions_of_chip_seq_are_not_blended(course):
    sheet = pd.read_csv(course[1]["chip"], sep="\t")
    sheet["reads"] = [str(course[0] / name) for name in sheet["reads"]]
    vehicle = sheet.assign(condition="vehicle", sample="v" + sheet["sample"])
    with pytest.raises(InputError, match=r"condition vehicle.*is of E2.*one course"):
        infer(course[1], chip=pd.concat([sheet.assign(condition="E2"), vehicle], ignore_index=True))


def test_hg18_peaks_are_refused_without_a_genome(data):
    peaks = str(data / "er/peaks/Welboren2009_GSM365926_ER_E2_peaks.hg18.bed.gz")
    with pytest.raises(InputError, match="different genome builds"):
        dasknet.infer_network(
            data / "er/carroll/expression.tsv.gz",
            read(data / "er/carroll/samples.tsv").rename(columns={"hours": "time (h)"}),
            root="ESR1",
            annotation=data / "human/hg19.refseq.tsv.gz",
            chip=pd.DataFrame({"sample": ["e2"], "time": ["1h"], "peaks": [peaks]}),
            quiet=True,
        )

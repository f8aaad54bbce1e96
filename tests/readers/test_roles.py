"""Further layouts of the kinds in `files/`, made from one planted study."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.readers.chip.intervals import read_intervals
from dasknet.readers.chip.sheet import read_chip_sheet, read_peak_matrix
from dasknet.readers.cohorts.clinical import read_clinical
from dasknet.readers.expression.samples import read_samples, sample_names
from dasknet.readers.expression.values import read_expression
from dasknet.readers.sets.binding import read_binding
from dasknet.readers.sets.gmt import read_described_sets, read_gene_list
from dasknet.readers.sets.signatures import read_signatures
from dasknet.settings.modules import ModulesSettings
from dasknet.sources.source import Source

random = np.random.default_rng(0)
N = 200
GENES, IDS = [f"Sym{at:03}" for at in range(N)], [f"ENSXYZG{at:011}" for at in range(N)]
SAMPLES = ["wt1", "wt2", "wt3", "ko1", "ko2", "ko3"]
COUNTS = pd.DataFrame(
    random.poisson(2 ** random.normal(6, 2, (N, 1)) + 5, (N, 6)), pd.Index(GENES, name="gene"), SAMPLES
)
CHANGE, OTHER, P = random.normal(0, 1, N).round(2), random.normal(0, 1, N).round(2), random.random(N).round(4)
LENGTH = random.integers(300, 9000, N)
TPM = (COUNTS.div(LENGTH, axis=0) * 999).round(2)
LONG = COUNTS.reset_index().melt("gene", var_name="sample", value_name="count")


def text(frame, **options):
    return frame.to_csv(sep="\t", **{"index": frame.index.name is not None} | options)


def table(**columns):
    return pd.DataFrame(columns)


def told(source, **columns):
    return Source(source.name, source.location, columns=tuple(columns.items()))


def beside(*parts):
    return text(pd.concat(parts, axis=1))


MATRICES = {
    "counts beside TPM": beside(TPM.add_suffix("_TPM"), COUNTS.add_suffix("_count")),
    "bare names beside FPKM": beside(COUNTS, TPM.add_prefix("FPKM.")),
    "GenomeStudio": beside(
        COUNTS.add_suffix(".AVG_Signal"), (TPM / 1e6).add_suffix(".Detection Pval"), TPM.add_suffix(".BEAD_STDERR")
    ),
    "group means and errors": text(COUNTS.assign(wt_mean=COUNTS.wt1 + 0.5, wt_sd=P * 9, ko_mean=COUNTS.ko1 + 0.5)),
    "an appended test": text(COUNTS.assign(ANOVA_pvalue=P, FDR=P)),
    "repeated detection p-values": text(COUNTS.assign(a=P, b=P).set_axis([*SAMPLES, *["Detection Pval"] * 2], axis=1)),
    "totals and copies": text(COUNTS.assign(Total_counts=COUNTS.sum(axis=1), Max=COUNTS.max(axis=1), Copies=1)),
    "long in several units": text(LONG.assign(scaled_frags=LONG["count"] * 1.1, FPKM=LONG["count"] / 7)),
    "an unknown length": text(COUNTS.assign(bp=LENGTH)),
    "an unknown position": text(COUNTS.assign(where=LENGTH * 10**5)),
    "an unknown probability": text(COUNTS.assign(chance=P)),
    "Entrez before symbols": text(COUNTS.reset_index().set_axis(pd.Index(LENGTH, name="GeneID"))),
    "a description first": text(COUNTS.reset_index().set_axis(pd.Index(["some protein"] * N, name="product"))),
    "ID_SYMBOL": text(COUNTS.set_axis(pd.Index(map("{}.3_{}".format, IDS, GENES), name="id"))),
    "DepMap": text(COUNTS.set_axis(map("{} ({})".format, GENES, LENGTH)).T.rename_axis("line")),
    "long": text(LONG),
    "long, samples first": text(LONG[["sample", "count", "gene"]]),
    "long, unknown names": text(LONG.set_axis(["feature", "variable", "value"], axis=1)),
    "long with a design": text(LONG.assign(genotype=LONG["sample"].str[:2], age=LONG.index // N, tpm=0.5)),
    "long in two columns": text(
        LONG.assign(genotype=LONG["sample"].str[:2], rep=LONG["sample"].str[2]).drop(columns="sample")
    ),
    "a line of groups below": text(COUNTS).replace("\n", "\ngroup\twt\twt\twt\tko\tko\tko\n", 1),
    "a line of groups above": "group\twt\twt\twt\tko\tko\tko\n" + text(COUNTS),
    "units below": text(
        pd.concat({"raw_count": COUNTS, "scaled_estimate": TPM / 1e6}, axis=1).swaplevel(axis=1).rename_axis(None),
        index=True,
    ),
    "joined end to end": text(COUNTS[:150]) + text(COUNTS[150:]),
    "STAR's paths": text(COUNTS.add_prefix("/star/").add_suffix("Aligned.sortedByCoord.out.bam")),
}


@pytest.mark.parametrize(
    ("name", "listed"), [*((name, None) for name in MATRICES), ("STAR's paths", SAMPLES), ("GenomeStudio", SAMPLES)]
)
def test_only_the_samples_are_samples(saved, name, listed):
    values = read_expression(saved(MATRICES[name]), known_genes=GENES[::2], known_samples=listed).values
    expected = read_expression(Source("", frame=COUNTS)).values
    values.columns = values.columns.str.replace(r"^/star/|Aligned.*", "", regex=True) if not listed else values.columns
    pd.testing.assert_frame_equal(values.rename(columns=lambda own: own.replace("_", ""))[SAMPLES], expected, rtol=1e-5)
    assert values.shape[1] == 6


@settings(max_examples=15)
@given(
    st.lists(
        st.sampled_from(["SD_1", "FC_2", "P1", "B", "F", "T", "STAT_1", "WT_end", "treatment", "CPM_3"]),
        min_size=6,
        max_size=6,
        unique=True,
    )
)
def test_samples_may_have_the_names_of_statistics(names):
    assert list(read_expression(Source("", frame=COUNTS.set_axis(names, axis=1))).values) == names


SIGNED = np.sign(CHANGE) * 2 ** np.abs(CHANGE)
RESULTS = {
    "no p-value": (table(gene=GENES, log2FoldChange=CHANGE, lfcSE=P, stat=3 * CHANGE), 1),
    "edgeR": (table(gene=GENES, logFC=CHANGE, logCPM=TPM.wt1.array, F=CHANGE**2, PValue=P, FDR=P), 1),
    "sleuth": (table(target_id=IDS, ext_gene=GENES, pval=P, qval=P, b=CHANGE, se_b=P, mean_obs=9 * P), 1),
    "ballgown": (table(feature="gene", id=GENES, fc=2**CHANGE, pval=P, qval=P), 1),
    "Partek": (table(**{"Gene Symbol": GENES, "p-value(a vs b)": P, "Fold-Change(a vs b)": SIGNED + (CHANGE == 0)}), 1),
    "side by side": (table(gene=GENES, logFC_a=CHANGE, padj_a=P, t_a=2 * CHANGE, logFC_b=OTHER, padj_b=P), 2),
    "scanpy": (
        table(
            group=[0] * N + [1] * N,
            names=GENES * 2,
            scores=[*CHANGE, *OTHER],
            logfoldchanges=[*CHANGE, *OTHER],
            pvals=[*P, *P],
        ),
        2,
    ),
    "Cuffdiff": (
        table(
            gene=GENES * 2,
            sample_1="a",
            sample_2=["b"] * N + ["c"] * N,
            **{"log2(fold_change)": [*CHANGE, *OTHER]},
            p_value=[*P, *P],
        ),
        2,
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results_give_a_column_for_each_contrast(saved, name):
    frame, count = RESULTS[name]
    read = read_expression(saved(text(frame)), known_genes=GENES)
    expected = table(a=CHANGE, b=OTHER).iloc[:, :count]
    np.testing.assert_allclose(read.reported["change"].reindex(GENES).fillna(0), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (table(Name=GENES, Length=LENGTH, EffectiveLength=LENGTH - 0.5, TPM=P * 99, NumReads=LENGTH), "Merge the"),
        (table(gene=GENES, pvalue=P, padj=P), "pvalue, padj"),
        (table(gene=GENES, a=CHANGE, b=OTHER, c=-OTHER, chance=P), "chance may not be"),
        (COUNTS.assign(ko3=random.permutation(COUNTS.ko3)), "ko3 may not be samples.*--columns"),
        (COUNTS.assign(ko3=COUNTS.ko3 * 300), "ko3.*size factors"),
        (LONG.rename(columns={"count": "level"}).assign(other=LONG["count"] / 3), "several values: level, other"),
    ],
)
def test_columns_in_doubt_are_named(saved, frame, message):
    with pytest.raises(InputError, match=message):
        read_expression(saved(text(frame)))


def test_columns_settles_a_doubt(saved):
    source = saved(text(COUNTS.assign(ko3=random.permutation(COUNTS.ko3), id=IDS)))
    columns = ["expression:values=ko*", "expression:values=2", "expression:gene=ID"]
    parsed = ModulesSettings.parse({"expression": source, "binding": source, "columns": columns})
    values = read_expression(parsed.expression, known_genes=GENES).values
    assert (list(values.columns), list(values.index)) == (["wt1", "ko1", "ko2", "ko3"], IDS)
    for entry, message in {
        "gene=x": "TABLE:ROLE=NAME",
        "chip:time=x": "tables given",
        "expression:a=x": "roles",
    }.items():
        with pytest.raises(InputError, match=message):
            ModulesSettings.parse({"expression": source, "binding": source, "columns": entry})


@pytest.mark.parametrize(
    "values",
    [
        COUNTS + random.random((N, 6)).round(3),
        COUNTS * random.uniform(0.8, 1.2, 6),
        COUNTS.mask(COUNTS % 3 == 0, COUNTS + 0.37),
    ],
)
def test_fractional_counts_without_zeros_are_counts(notes, values):
    read_expression(Source("", frame=values))
    assert "look like counts" in notes[0]


def test_rows_with_one_date_stay_apart(saved):
    values = read_expression(saved("gene,a,b\n1-Mar,1,2\nESR1,1,3\n1-Mar,7,5\n"), "log").values
    assert values["a"].to_dict() == {"1-Mar (1)": 1, "1-Mar (2)": 7, "ESR1": 1}


TFS, SIGN = [f"Tf{at % 4}" for at in range(N)], np.where(CHANGE < 0, -1, 1)
WEIGHT, WORDS = P + 1, np.where(SIGN < 0, "inhibits", "activates")
PRIORS = {
    "GENIE3": (text(table(regulatoryGene=TFS, targetGene=GENES, weight=WEIGHT)), WEIGHT),
    "BEELINE": (text(table(Gene1=TFS, Gene2=GENES, EdgeWeight=WEIGHT)), WEIGHT),
    "no header": (text(table(a=TFS, b=GENES, c=WEIGHT), header=False), WEIGHT),
    "no header, targets first": (text(table(b=GENES, a=TFS), header=False), 1),
    "SIF": (text(table(a=TFS, how=WORDS, b=GENES), header=False), SIGN),
    "RegNetwork": (text(table(a=TFS, id=[at % 4 for at in range(N)], b=GENES, entrez=LENGTH), header=False), 1),
    "flags as floats": (text(table(tf=TFS, gene=GENES, is_directed=1.0, is_inhibition=1.0 * (SIGN < 0))), SIGN),
    "DoRothEA": (text(table(tf=TFS, confidence="A", target=GENES, mor=SIGN)), SIGN),
    "a source that is a database": (text(table(TF=TFS, Target=GENES, Source=["ENCODE", "ChEA"] * (N // 2))), 1),
    "a weight and a sign": (text(table(TF=TFS, target=GENES, importance=WEIGHT, regulation=SIGN)), WEIGHT * SIGN),
    "plus and minus": (text(table(tf=TFS, gene=GENES, effect=np.where(SIGN < 0, "-", "+"))), SIGN),
    "a strand": (text(table(tf=TFS, gene=GENES, strand=np.where(SIGN < 0, "-", "+"), start=LENGTH)), 1),
    "identifiers and symbols": (text(table(tf=TFS, target=IDS, target_symbol=GENES, padj=P, beta=SIGN)), SIGN),
}


@pytest.mark.parametrize("name", PRIORS)
def test_pairs_keep_their_weights_and_signs(saved, name):
    content, weights = PRIORS[name]
    binding = read_binding(saved(content))
    assert (binding.genes, binding.regulators) == (GENES, TFS[:4])
    np.testing.assert_allclose(binding.weights.toarray()[range(N), np.arange(N) % 4], weights, rtol=1e-6)


def test_a_prior_in_doubt(saved):
    source = saved(text(table(tf=TFS, target=GENES, ensembl=IDS, up=WEIGHT, down=-WEIGHT)))
    with pytest.raises(InputError, match="any of up, down may be the weight"):
        read_binding(source)
    binding = read_binding(told(source, weight="down"), known_genes=IDS)
    assert (binding.genes, binding.weights.max()) == (IDS, 0)
    with pytest.raises(InputError, match="look like p-values"):
        read_binding(saved(text(table(a=TFS, b=GENES, c=P / 100), header=False)))


@pytest.mark.parametrize(
    "content",
    [
        text(table(a=TFS, b=GENES), header=False),
        text(table(gs_cat="H", gs_name=TFS, entrez_gene=LENGTH, gene_symbol=GENES)),
        text(table(GeneID=IDS, Symbol=GENES, moduleColor=TFS, kME=P)),
        "".join("\t".join([tf, "", *(f"{gene},0.5" for gene in GENES[at::4])]) + "\n" for at, tf in enumerate(TFS[:4])),
    ],
)
def test_sets_in_any_layout(saved, content):
    assert read_described_sets(saved(content))[0] == {tf: GENES[at::4] for at, tf in enumerate(TFS[:4])}


@pytest.mark.parametrize("name", ["sets.gmt", "sets.txt"])
def test_genes_called_set_and_target_make_no_header(saved, name):
    sets = {"a": ["SET", "TARGET", "MYC"], "b": ["ESR1", "MYB", "TFF1"], "c": ["SET", "MYC", "MYB"]}
    assert (
        read_described_sets(saved("".join("\t".join([own, "na", *genes]) + "\n" for own, genes in sets.items()), name))[
            0
        ]
        == sets
    )


def test_a_table_of_results_is_one_list_and_no_gene_sets(saved):
    source = saved(table(**{"": GENES}, baseMean=LENGTH, log2FoldChange=CHANGE, padj=P).to_csv(index=False), "up.csv")
    assert read_signatures(source)[["module", "gene"]].to_dict("list") == {"module": ["up"] * N, "gene": GENES}
    assert read_gene_list(source).to_dict("list") == {"gene": GENES}
    with pytest.raises(InputError, match="no gene sets"):
        read_described_sets(source)[0]


def test_a_sheet_may_have_paths_and_its_own_names(saved):
    source = saved(text(table(file=[f"quant/{name}/quant.sf" for name in SAMPLES], genotype=["wt"] * 3 + ["ko"] * 3)))
    samples = read_samples(told(source, condition="genotype"), SAMPLES)
    assert samples["condition"].to_dict() == {name: name[:2] for name in SAMPLES}
    assert "quant/wt1/quant.sf" in sample_names(source)


@pytest.mark.parametrize("conditions", [["control"] * 3 + ["ko"] * 3, SAMPLES[::-1]])
def test_a_sheet_without_a_header_keeps_its_first_sample(saved, conditions):
    source = saved(text(table(a=SAMPLES, b=conditions), header=False))
    assert list(read_samples(source, SAMPLES)["condition"]) == conditions


def test_a_first_gene_is_never_the_header(saved):
    assert read_expression(saved("Actb\t2.5\nEsr1\t-1\n")).values["value"].to_dict() == {"Actb": 2.5, "Esr1": -1}
    with pytest.raises(InputError, match="Add a header"):
        read_expression(saved("Actb\t25\t17\t30\nEsr1\t1\t2\t3\n"))


def test_signs_in_the_names_of_regulons(saved):
    binding = read_binding(saved("A(+)\tna\tx\nA(-)\tna\ty\n", "regulons.gmt"))
    assert (binding.regulators, binding.weights.toarray().tolist()) == (["A"], [[1], [-1]])


def patients(samples, times="time", **columns):
    clinical = read_clinical(Source("clinical", frame=table(**columns)), times, "event")
    lines = clinical.lines_of(samples, Source("cohort"))
    return dict(zip(lines.index, clinical.outcomes.time[lines], strict=True))


def test_each_patient_counts_once():
    names, outcomes = ["TCGA-AA-0001", "TCGA-AA-0002"], {"time": [5, 9], "event": [1, 0]}
    barcodes = [f"{names[0]}-11A-11R", f"{names[0]}-06A-11R", f"{names[0]}-01B-11R", "TCGA.AA.0002.01A"]
    assert patients(barcodes, patient=names, **outcomes) == {barcodes[2]: 5, barcodes[3]: 9}
    rows = {"sample": list("abc"), "patient_id": [1, 1, 2], "time": [5, 5, 9], "event": [1, 1, 0]}
    assert patients(list("abc"), sample_type=["Solid Normal", "Tumor", "Tumor"], **rows) == {"b": 5, "c": 9}
    with pytest.raises(InputError, match="a, b are of one patient"):
        patients(list("abc"), **rows)


@pytest.mark.parametrize("time", ["death_days_to", "last_contact_days_to"])
def test_times_in_two_columns(time):
    columns = {"death_days_to": [7, None, None, None], "last_contact_days_to": [2, 3, 4, 5]}
    found = patients(list("abcd"), time, sample=list("abcd"), event=[1, 0, 0, 0], **columns)
    assert found == {"a": 7, "b": 3, "c": 4, "d": 5}


@pytest.mark.parametrize(
    ("time", "event"), [([7, None, None, None], [1, 0, 0, 0]), ([7, 3, 4, 5], [1, None, None, None])]
)
def test_losing_the_censored_stops_the_run(time, event):
    with pytest.raises(InputError, match="free of the event have no time or status"):
        patients(list("abcd"), sample=list("abcd"), time=time, event=event)


def test_nf_core_replicates_are_samples(saved):
    a, b, c = (saved("chr1\t1\t9\n", f"{name}.bed").location for name in "abc")
    rows = f"sample,bam,replicate,antibody,control\nIP,{a},1,ER,IN\nIP,{b},2,ER,IN\nIN,{c},1,,\n"
    samples = read_chip_sheet(saved(rows))
    assert [(own.name, own.controls[0].location) for own in samples] == [("IP_REP1", c), ("IP_REP2", c)]
    assert samples[0].group == samples[1].group


def test_a_stray_column_among_the_counts_of_peaks(saved):
    peaks = table(chrom="chr1", start=LENGTH, end=LENGTH + 99, a=COUNTS.wt1.array, b=COUNTS.ko1.array, purity=P)
    with pytest.raises(InputError, match="purity may not be"):
        read_peak_matrix(saved(text(peaks)))


def test_a_report_of_peaks_has_only_its_counts_read(saved):
    header = "seqnames,start,end,width,strand,Conc,Conc_veh,Fold,p.value,FDR,veh1,e2_1\n"
    source = saved(header + "chr1,101,200,100,*,5.5,5.1,-1.5,0.01,0.1,30,70\n")
    peaks, samples, counts = read_peak_matrix(source)
    assert (peaks.start[0], [own.name for own in samples], counts.tolist()) == (100, ["e2_1", "veh1"], [[70, 30]])
    assert read_intervals(told(source, score="Conc"))[["start", "score"]].to_numpy().tolist() == [[100, 5.5]]

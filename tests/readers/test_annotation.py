import gzip

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dasknet.errors import InputError
from dasknet.guards.notes import listening
from dasknet.readers.genes import gff
from dasknet.readers.genes.annotation import check_build, read_annotation
from dasknet.sources.source import Source


def feature(kind, attributes, start="{first}", end="{end}"):
    return f"{{chrom}}\tx\t{kind}\t{start}\t{end}\t.\t{{strand}}\t.\t{attributes}\n"


GTF = 'gene_id "{id}"; transcript_id "t{id}"; gene_name "{name}";'
FORMATS = {
    "gtf": ("#!genome-build x\n", feature("gene", GTF) + feature("exon", GTF, end="{first}")),
    "gtf without gene lines": ("", feature("exon", GTF, start="{end}") + feature("exon", GTF, end="{first}")),
    "ensembl gff3": (
        "##gff-version 3\n",
        feature("gene", "ID=gene:{id};Name={name}")
        + feature("mRNA", "ID=transcript:t{id};Parent=gene:{id};Name={name}-201")
        + feature("exon", "Parent=transcript:t{id};Name=e{id}")
        + "###\n",
    ),
    "gff3 without gene lines": (
        "",
        feature("transcript", "ID=t{id};geneID={id};gene_name={name}") + feature("exon", "Parent=t{id}"),
    ),
    "prokka": ("##gff-version 3\n", feature("CDS", "ID={id};Name={name};gene={name};locus_tag={id}")),
    "refgene": ("", "585\t{id}\t{chrom}\t{strand}\t{start}\t{end}\t0\t0\t1\t1,\t2,\t0\t{name}\tcmpl\tcmpl\t0,\n"),
    "genepred": ("", "{id}\t{chrom}\t{strand}\t{start}\t{end}\t0\t0\t1\t1,\t2,\t0\t{name}\n"),
    "refflat": ("", "{name}\t{id}\t{chrom}\t{strand}\t{start}\t{end}\t0\t0\t1\t1,\t2,\n"),
    "ucsc": ("#name\tchrom\tstrand\ttxStart\ttxEnd\tname2\n", "{id}\t{chrom}\t{strand}\t{start}\t{end}\t{name}\n"),
    "ucsc without a header": ("", "{id}\t{chrom}\t{strand}\t{start:,}\t{end:,}\t{name}\n"),
    "biomart": (
        "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand,Gene name\n",
        "{id},{chrom},{first},{end},{sign},{name}\n",
    ),
    "bed": ("track name=genes\n", "{chrom}\t{start}\t{end}\t{name}\t0\t{strand}\n"),
    "saf": ("GeneID\tChr\tStart\tEnd\tStrand\n", "{name}\t{chrom}\t{first}\t{end}\t{strand}\n"),
}


def read(folder, content):
    (folder / "genes").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_annotation(Source.file(folder / "genes"))


def gff_text(*rows):
    return "".join("\t".join(["chr1", "x", *row.split(" ", 6)]) + "\n" for row in rows)


@settings(max_examples=5, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(st.sampled_from(["1", "chrX"]), st.integers(0, 3 * 10**9), st.integers(1, 999), st.booleans()),
        min_size=1,
        max_size=3,
    )
)
def test_every_format_gives_the_same_start_sites(tmp_path_factory, places):
    genes = [
        {"chrom": chrom, "start": start, "end": start + length, "strand": "-+"[forward], "id": f"G{i}", "name": name}
        | {"tss": start if forward else start + length - 1, "first": start + 1, "sign": 2 * forward - 1}
        for i, ((chrom, start, length, forward), name) in enumerate(zip(places, ["A1", "NA", "nan"], strict=False))
    ]
    for kind, (header, row) in FORMATS.items():
        found = read(tmp_path_factory.mktemp("genes"), header + "".join(row.format(**gene) for gene in genes))
        columns = ["chrom", "start", "end", "strand", "tss", "name"] + ["id"] * ("{id}" in row)
        assert found[columns].to_dict("records") == pd.DataFrame(genes)[columns].to_dict("records"), kind


def test_a_gtf_as_it_is_saved(tmp_path, monkeypatch):
    text = gff_text('exon 11 20 . - . gene_id "a";', 'exon 31 40 . - . gene_id "a";', 'exon 5 9 . + . gene_id "b";')
    clean = read(tmp_path, text)
    assert clean[["name", "tss"]].to_numpy().tolist() == [["a", 39], ["b", 4]]
    monkeypatch.setattr(gff, "PIECE_BYTES", 10)
    for saved in (
        text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        gzip.compress(f"track name=x\n{text}".rstrip().encode()),
        text.replace('gene_id "', '"gene_id ""').replace('";', '"";"'),
        text + "##FASTA\n>chr1\nACGT\n",
    ):
        pd.testing.assert_frame_equal(read(tmp_path, saved), clean)


@pytest.mark.parametrize(
    "attributes",
    [
        ['gene_id "g"; gene_name "N";', 'gene_id "g"; tag "basic";', 'gene_id "g"; tag "Ensembl_canonical";'],
        ["ID=gene-g;Name=N", "ID=t1;Parent=gene-g", "ID=t2;Parent=gene-g;tag=MANE Select"],
    ],
)
def test_a_gene_starts_where_its_canonical_transcript_does(tmp_path, attributes):
    rows = ("gene 1 90 . + . ", "transcript 1 90 . + . ", "transcript 41 90 . + . ")
    genes = read(tmp_path, gff_text(*map(str.__add__, rows, attributes)))
    assert genes[["id", "name", "tss"]].to_numpy().tolist() == [["g", "N", 40]]


def test_genes_across_the_origin_of_a_circular_genome(tmp_path):
    rows = "region 1 100 . + . ID=r;Is_circular=true", "gene 91 110 . + . ID=a%2Cb", "gene 91 110 . - . ID=c"
    genes = read(tmp_path, gff_text(*rows))
    assert genes[["name", "tss"]].to_numpy().tolist() == [["a,b", 90], ["c", 9]]
    check_build(genes, {"chr1": 100}, "genes", "genome")


def test_a_data_frame_and_its_unusable_rows():
    frame = pd.DataFrame({"Chromosome": "1", "tss": [5, 7, 9], "Strand": [*"-.+"], "gene": ["a", "b", None]})
    notes = []
    with listening(notes.append):
        genes = read_annotation(Source("genes", frame=frame))
    assert genes[["name", "tss"]].to_numpy().tolist() == [["a", 5]]
    assert notes[0] == "genes: used gene as name."
    assert notes[1:] == ["genes: left out 1 genes without a strand.", "genes: left out 1 genes without a name."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chr1\t5\t9\ta\n", "no gene in it has a strand"),
        ("chr1\t5\t9\t.\t0\t+\n", "no gene in it has a name"),
        ("chr1\t5\t9\ta\t0\t+\nchr1\t9\t5\tb\t0\t+\n", "line 2"),
        (gff_text("gene 1 9 . + . ID=a") + "chr1\tx\tgene\t4", "line 2.*cut off"),
        (gff_text("repeat_region 1 9 . + . ID=a"), "only repeat_region"),
        (gzip.compress(gff_text("gene 1 9 . + . ID=a").encode(), mtime=0)[:-9], "cut off"),
        (gff_text("gene 1 9 . + . ID=a").encode("utf-16"), "must be UTF-8"),
        ("<html>404</html>", "web page"),
        (">chr1\nACGT\n", "Give GTF"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"genes.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"NC_000001.11": 100}, "no chromosome in common"),
        ({"NC_000001.11": 100, "MT": 10}, "name most chromosomes differently"),
        ({"1": 50}, "past the end.*builds"),
        ({"1": 120}, "1 100 against 120.*builds"),
    ],
)
def test_another_genome_is_refused(tmp_path, sizes, message):
    text = gff_text("chromosome 1 100 . . . ID=1", *(f"gene 1 90 . + . ID={name}" for name in "abcd"))
    genes = read(tmp_path, text + "chrM\tx\tgene\t1\t9\t.\t+\t.\tID=m\n")
    check_build(genes, {"1": 100, "2": 5000}, "genes", "genome")
    with pytest.raises(InputError, match=message):
        check_build(genes, sizes, "genes", "genome")


@pytest.mark.parametrize(
    ("name", "count", "gene"),
    [
        ("formats/FBgn0031208.gff", 3, ["FBgn0031208", "CG11023", 7528]),
        ("formats/ensembl_gtf.txt", 2, ["B0019.1", "amx-2", 12764948]),
        ("formats/gencode-v19.gtf", 1, ["ENSG00000223972.4", "DDX11L1", 11868]),
        ("formats/genes.gff3", 2, ["GeneID:347688", "TUBB8", 95503]),
        ("formats/ncbi_gff3.txt", 5, ["MSMEG_4374", "MSMEG_4374", 4461671]),
        ("formats/test.bed", 5, ["Neg1", "Neg1", 127474696]),
        ("formats/test.gtf", 1, ["CUFF.168931", "CUFF.168931", 570349]),
        ("yeast/sacCer3.gff.gz", 7148, ["YAL040C", "CLN3", 67519]),
        ("human/hg19.refseq.tsv.gz", 53479, ["NM_130786", "A1BG", 58864864]),
    ],
)
def test_public_files(data, name, count, gene):
    genes = read_annotation(Source.file(data / name))
    assert len(genes) == count
    assert gene in genes[["id", "name", "tss"]].to_numpy().tolist()


def test_quoted_semicolons_and_escaped_sequence_names(saved):
    line = "{}\tx\tgene\t1\t9\t.\t+\t.\t{}\n".format
    gtf = "".join(line(1, f'gene_id "g{at}"; note ""; gene_name "CYCD3;{at}";') for at in (1, 2, 3))
    assert list(read_annotation(saved(gtf))["name"]) == ["CYCD3;1", "CYCD3;2", "CYCD3;3"]
    genes = read_annotation(saved(line("contig%7C1", "ID=g;Name=CYCD3%3B1")))
    assert genes[["chrom", "name"]].to_numpy().tolist() == [["contig|1", "CYCD3;1"]]


def test_a_column_of_start_sites_beats_the_extent_of_the_gene(saved):
    header = "Gene name,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand,Transcription start site (TSS)\n"
    genes = read_annotation(saved(header + "A,1,101,900,1,301\nB,1,101,900,-1,701\nC,1,101,900,-1,\n"))
    assert list(genes["tss"]) == [300, 700, 899]

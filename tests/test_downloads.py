import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest

import dasknet
from dasknet import InputError
from dasknet.sources.downloads import file_or_collection
from dasknet.sources.published import GENE_SETS, PRIORS

COLLECTRI = b"""source,target,weight,resources,references,sign_decision
MYC,TERT,1.0,ExTRI_CollecTRI;TRRUST_CollecTRI,"CollecTRI:10022128;CollecTRI:10491298",PMID
AP1,JUN,-1.0,ExTRI_CollecTRI,,default activation
"""
DOROTHEA = """source target source_genesymbol target_genesymbol \
is_stimulation is_inhibition consensus_stimulation dorothea_level
P1 P2 MYC TERT True False True A
P1 P3 MYC CDKN1A True True False B;D
P1 P4 MYC CCND1 1 1 1 C
P1 P5 MYC CCND1 0 0 0 B
P6 P2 WT1 TERT 0 1 0 C
""".replace(" ", "\t").encode()
SMALL = [
    replace(PRIORS[0], sha256=hashlib.sha256(COLLECTRI).hexdigest(), least_rows=3),
    replace(PRIORS[1], least_rows=5),
]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def replies(cache, monkeypatch):
    """A mirror on this machine gives these, in turn: each is a status, a body, and the length that it claims."""
    waiting = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = waiting.pop(0)
            self.send_response(status)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("DASKNET_MIRROR", f"http://user:secret@127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DASKNET_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield waiting
        server.shutdown()


def rows(source):
    return pd.read_csv(source.location, sep="\t").to_numpy().tolist()


def test_a_collection_is_downloaded_once(replies):
    replies.append((200, COLLECTRI, len(COLLECTRI)))
    for name in ("collectri", "CollecTRI"):
        source = file_or_collection(name, ".", SMALL)
        assert rows(source) == [["MYC", "TERT", 1], ["AP1", "JUN", -1]]
        assert (source.credit["version"], source.credit["sha256"]) == ("2.0", SMALL[0].sha256)
        Path(source.location).write_text("spoilt")


def test_dorothea_is_signed_and_weighted_by_confidence(replies):
    replies.append((200, DOROTHEA, None))
    expected = [["MYC", "CCND1", 1 / 2], ["MYC", "CDKN1A", -1 / 2], ["MYC", "TERT", 1], ["WT1", "TERT", -1 / 3]]
    assert rows(file_or_collection("dorothea", ".", SMALL)) == expected


@pytest.mark.parametrize(
    ("collection", "reply"),
    [
        (0, (404, b"", None)),
        (0, (200, COLLECTRI[:-30], len(COLLECTRI))),
        (0, (200, COLLECTRI.replace(b"TERT", b"TERC"), None)),
        (1, (200, DOROTHEA, len(DOROTHEA) + 1)),
        (1, (200, DOROTHEA[:-4], None)),
        (1, (200, DOROTHEA[: DOROTHEA.index(b"P6")], None)),
        (1, (200, DOROTHEA.replace(b"dorothea_level", b"level"), None)),
        (1, (200, b"<html>\n" * 9, None)),
    ],
)
def test_a_bad_reply_is_explained_and_leaves_nothing(replies, cache, collection, reply):
    replies.append(reply)
    with pytest.raises(InputError) as refusal:
        file_or_collection(SMALL[collection].name, ".", SMALL)
    assert f"Fetch {SMALL[collection].url} " in str(refusal.value)
    assert str(refusal.value).endswith(str(cache / SMALL[collection].file))
    assert "secret" not in str(refusal.value)
    assert not list(cache.iterdir())


def test_a_file_saved_by_hand_is_used_if_it_is_whole(cache):
    cache.mkdir()
    (cache / SMALL[0].file).write_bytes(COLLECTRI.replace(b"\n", b"\r\n"))
    assert file_or_collection("collectri", ".", SMALL).credit["version"].startswith("unknown")
    (cache / SMALL[0].file).write_bytes(COLLECTRI[:-30])
    with pytest.raises(InputError, match="cut off"):
        file_or_collection("collectri", ".", SMALL)


def test_a_file_outranks_a_name_and_an_unknown_name_is_refused(tmp_path, cache):
    (tmp_path / "collectri").write_text("mine")
    assert file_or_collection("collectri", str(tmp_path), SMALL).location == str(tmp_path / "collectri")
    with pytest.raises(InputError, match="Did you mean dorothea"):
        file_or_collection("dorotea", ".", SMALL)
    assert not cache.exists()


def test_human_gene_sets_by_name_serve_mouse_identifiers_and_are_credited(cache, tmp_path):
    cache.mkdir()
    sets = [["HALLMARK_P53_PATHWAY", "", "TP53", "MYC", "ZNF281"]]
    sets += [[f"HALLMARK_{number}", "", "NR3C1", "BMAL1", "POU5F1"] for number in range(49)]
    (cache / GENE_SETS[0].file).write_text("".join("\t".join(line) + "\n" for line in sets))
    genes = [f"ENSMUSG{number:011}" for number in (59552, 22346, 41483)]
    signatures = pd.DataFrame({"module": "m", "gene": genes})
    results = dasknet.enrich_modules("hallmark", signatures=signatures, out=tmp_path / "study", quiet=True)
    best = results.enrichment.iloc[0]
    assert (best.term, best.p_value) == ("HALLMARK_P53_PATHWAY", pytest.approx(1 / 20))
    assert results.provenance["enrich"]["collections"]["hallmark"]["licence"] == "CC BY 4.0"
    assert GENE_SETS[0].citation in (tmp_path / "study/report.html").read_text()

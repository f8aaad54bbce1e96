"""A whole study on an existing cluster that requires TLS, on a disk and on S3."""

import pytest

from tests.deploy.bed import AWKWARD, assert_no_keys, results, started

TLS = "--tls-ca-file=ca.crt", "--tls-cert=client.crt", "--tls-key=client.key"


@pytest.fixture(scope="module")
def bed():
    with started("dask") as bed:
        yield bed


def test_a_study_on_a_shared_disk(bed, job, local, tmp_path):
    out = tmp_path / AWKWARD
    bed.run("dasknet", "submit", job, "--out", out, "--scheduler=scheduler.json", *TLS)
    assert bed.outcome(out)["state"] == "finished"
    assert results(out) == local
    assert_no_keys(out)


def test_a_job_file_inputs_and_study_on_s3(bed, job, local, tmp_path):
    bed.copy(job.parent, "s3://studies/lab")
    bed.run("dasknet", "submit", "s3://studies/lab/job.toml", "--scheduler=scheduler.json", *TLS)
    assert bed.outcome("s3://studies/lab/study")["state"] == "finished"
    bed.copy("s3://studies/lab/study", tmp_path)
    assert results(tmp_path) == local
    assert_no_keys(tmp_path, bed.run("dasknet", "status", "s3://studies/lab/study", "--logs"))


def test_without_certificates_nothing_is_started(bed, job, tmp_path):
    said = bed.run("dasknet", "submit", job, "--out", tmp_path / "study", "--scheduler=scheduler.json", status=2)
    assert "needs --tls-ca-file" in said
    assert not (tmp_path / "study").exists()

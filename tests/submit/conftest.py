import pytest


@pytest.fixture
def job(tmp_path):
    """A job file that takes no time."""
    genes = [f"G{number}" for number in range(200)]
    for name, step in (("sets", 20), ("signatures", 25)):
        lines = ["\t".join([f"{name}{start}", "", *genes[start : start + step]]) for start in range(0, 200, step)]
        (tmp_path / f"{name}.gmt").write_text("\n".join(lines) + "\n")
    (file := tmp_path / "job.toml").write_text(
        'out = "study"\n[enrich]\ngene_sets = "sets.gmt"\nsignatures = "signatures.gmt"\n'
    )
    return file

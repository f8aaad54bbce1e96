"""What the columns of a study's tables mean, for the report and the workbook."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def _legend() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("legend.toml").read_text("utf-8"))


def meaning(table: str, column: str) -> str:
    """Empty for a column that the user's own sheet brought."""
    return _legend().get(table, {}).get(column) or _legend()["any"].get(column, "")

"""The report as one page: words in HTML, data compressed, and the scripts that draw figures as they come into view."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from platformdirs import user_cache_path
from upath import UPath

import dasknet
from dasknet.report.contents import Chart, Section, Table
from dasknet.report.file import ASSETS
from dasknet.report.packing import packed
from dasknet.report.provenance import provenance
from dasknet.report.reading import Reader
from dasknet.report.sections import sections
from dasknet.report.vega import THEME
from dasknet.store.files import replace_bytes
from dasknet.store.study import Study

SCRIPTS = ("data.js", "figures.js", "tables.js", "views.js")


@cache
def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed. Bundling them takes two seconds, so the user's cache folder keeps a copy."""
    kept = user_cache_path("dasknet") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text("utf-8")
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):
        replace_bytes(UPath(kept), script.encode())
    return script


def _contents(found: list[Section]) -> dict[str, Any]:
    """What the page's scripts work from. A data set that several items share is stored once."""
    stored: dict[int, str] = {}

    def store(rows: pd.DataFrame) -> int:
        if id(rows) not in stored:
            stored[id(rows)] = packed(rows)
        return list(stored).index(id(rows))

    def describe(item: Chart | Table) -> dict[str, Any]:
        if isinstance(item, Table):
            return {"name": item.name, "opens": item.opens, "data": {"rows": store(item.rows)}}
        data = {name: store(rows) for name, rows in item.data.items()}
        return {"name": item.name, "opens": item.opens, "data": data, "spec": item.spec}

    views = {
        view.name: {
            "controls": view.controls,
            "choices": store(view.choices) if view.controls else None,
            "start": view.start,
            "items": [describe(item) for item in view.items],
        }
        for section in found
        for view in section.views
    }
    return {"theme": THEME, "views": views, "data": list(stored.values())}


def render(study: Study) -> str:
    reader = Reader(study)
    found = list(sections(reader))
    templates = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("report.html").render(
        name=study.folder.name,
        version=dasknet.__version__,
        analyses=provenance(reader.records),
        has=reader.has,
        sections=found,
        contents=_contents(found),
        style=(ASSETS / "report.css").read_text("utf-8"),
        vega=_vega() if found else "",
        script="\n".join((ASSETS / name).read_text("utf-8") for name in SCRIPTS),
    )

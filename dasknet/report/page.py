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
from dasknet.report.headlines import headlines
from dasknet.report.methods import methods, references
from dasknet.report.packing import packed
from dasknet.report.provenance import provenance
from dasknet.report.reading import Reader
from dasknet.report.sections import sections
from dasknet.report.vega import THEME
from dasknet.store.files import replace_bytes
from dasknet.store.legend import meaning
from dasknet.store.study import Study

SCRIPTS = ("data.js", "figures.js", "search.js", "tables.js", "controls.js", "views.js", "navigation.js")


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


def _contents(found: list[Section], orders: dict[str, list[str]]) -> dict[str, Any]:
    """What the page's scripts work from. A data set that several items share is stored once."""
    stored: dict[int, str] = {}

    def store(rows: pd.DataFrame) -> int:
        if id(rows) not in stored:
            stored[id(rows)] = packed(rows)
        return list(stored).index(id(rows))

    def describe(item: Chart | Table) -> dict[str, Any]:
        shared = {"name": item.name, "title": item.title, "opens": item.opens.split()}
        if isinstance(item, Table):
            meanings = {name: text for name in item.rows if (text := meaning(item.source or item.name, name))}
            own = {"key": item.key, "leftOut": item.left_out, "meanings": meanings, "hidden": item.hidden}
            return {**shared, **own, "data": {"rows": store(item.rows)}}
        data = {name: store(rows) for name, rows in item.data.items()}
        return {**shared, "data": data, "spec": item.spec, "top": item.top, "needs": item.needs}

    views = {
        view.name: {
            "controls": view.controls,
            "subject": view.subject,
            "choices": store(view.choices) if view.controls else None,
            "start": view.start,
            "items": [describe(item) for item in view.items],
        }
        for section in found
        for view in section.views
    }
    return {"theme": THEME, "orders": orders, "views": views, "data": list(stored.values())}


def render(study: Study) -> str:
    reader = Reader(study)
    found = list(sections(reader))
    design = reader.design
    analyses = provenance(reader)
    paragraphs = methods(reader)
    templates = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("report.html").render(
        name=study.folder.name,
        version=dasknet.__version__,
        analyses=analyses,
        headlines=headlines(design) if design else [],
        methods=paragraphs,
        references=references(paragraphs),
        sections=found,
        contents=_contents(found, {"condition": list(design.titles)} if design else {}),
        style=(ASSETS / "report.css").read_text("utf-8"),
        vega=_vega() if found else "",
        script="\n".join((ASSETS / name).read_text("utf-8") for name in SCRIPTS),
    )

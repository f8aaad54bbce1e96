"""The report's figures one at a time, for notebooks and files."""

import os
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import vl_convert

from dasknet.errors import InputError, listed, suggestion
from dasknet.report.contents import RANK, Chart, Spec, View
from dasknet.report.packing import records
from dasknet.report.reading import Reader
from dasknet.report.sections import sections
from dasknet.report.vega import THEME
from dasknet.settings.report import ReportSettings
from dasknet.sources.source import locate
from dasknet.store.files import file_name, replace
from dasknet.store.owned import Writer
from dasknet.store.study import Study

PNG_DPI = 300
_RENDERERS = {
    "svg": lambda spec: vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode(),
    "png": lambda spec: vl_convert.vegalite_to_png(spec, ppi=PNG_DPI, allowed_base_urls=[]),
    "pdf": lambda spec: vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[]),
}


@dataclass(frozen=True, repr=False)
class Figure:
    """A figure of the report. A notebook shows it inline."""

    name: str
    choice: dict[str, str]
    caption: str
    spec: Spec
    """Vega-Lite with its data. Changes to it show in what is drawn next."""

    def _write(self, format: str, path: Path) -> None:
        path.write_bytes(_RENDERERS[format](self.spec))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an SVG, PNG or PDF file, by the path's ending."""
        target = locate(path)
        if (format := target.suffix[1:].lower()) not in _RENDERERS:
            raise InputError(f"{path}: a figure's file name ends in .svg, .png or .pdf.")
        replace(target, partial(self._write, format))

    def _repr_svg_(self) -> str:
        return _RENDERERS["svg"](self.spec).decode()

    def __repr__(self) -> str:
        return f"<Figure {self.name}: {self.spec['title']['text']}>"


def _charts(study: Reader) -> Iterator[tuple[Chart, View]]:
    for section in sections(study):
        for view in section.views:
            yield from ((item, view) for item in view.items if isinstance(item, Chart) and len(item.drawable))


def _choices(chart: Chart, view: View) -> pd.DataFrame:
    """The choices for which there is a figure, the default first."""
    if not (controls := [name for name in view.controls if name in chart.rows]):
        return pd.DataFrame(index=[0])
    ordered = pd.concat([view.choices.iloc[[view.start]], view.choices])[controls].drop_duplicates()
    return ordered.merge(chart.drawable[controls].drop_duplicates())


def _drawn(chart: Chart, row: pd.Series, top: int | None) -> Figure:
    choice = {str(name): str(value) for name, value in row.items()}
    data = {}
    for name, rows in (chart.data | {"rows": chart.drawable}).items():
        for control in choice.keys() & set(rows):
            rows = rows[rows[control] == choice[control]]
        data[name] = records(rows[rows[RANK] <= (top or chart.top)] if chart.top and RANK in rows else rows)
    said = ", ".join(value for control, value in choice.items() if (control, value) != ("condition", "all"))
    title = {"text": said, "subtitle": chart.title} if said else {"text": chart.title}
    title["limit"] = chart.spec["width"] - 10
    spec = deepcopy({**chart.spec, "title": title, "config": THEME}) | {"datasets": data}
    return Figure(chart.name, choice, chart.caption, spec)


def names(study: Study) -> list[str]:
    return [chart.name for chart, view in _charts(Reader(study)) if len(_choices(chart, view))]


def figure(study: Study, name: str, asked: Mapping[str, object]) -> Figure:
    top = ReportSettings.parse({"figures": ".", "top": asked.get("top")}).top
    found = next((pair for pair in _charts(Reader(study, asked)) if pair[0].name == name), None)
    if not found or not len(choices := _choices(*found)):
        held = names(study)
        raise InputError(
            f"The study has no figure {name}.{suggestion(name, held)} It has: {listed(held, 50) or 'none'}."
        )
    for control, value in asked.items():
        if control == "top" and found[0].top:
            continue
        if control not in choices:
            raise InputError(f"The figure {name} has no choice of {control}. It has: {listed(choices) or 'none'}.")
        text = f"{value:.10g}" if isinstance(value, float) else str(value)
        options = choices[control]
        choices = choices[options.isin([text, f"{text} min"] if control == "time" else [text])]
        if choices.empty:
            near = suggestion(text, options.unique())
            raise InputError(
                f"There is no figure {name} for the {control} {text}.{near} Try {listed(options.unique())}."
            )
    return _drawn(found[0], choices.iloc[0], top)


def writers(study: Study, format: str, most: int, top: int | None = None) -> dict[str, Writer]:
    """A file for each figure and each of its first choices."""
    files: dict[str, Writer] = {}
    for chart, view in _charts(Reader(study, {"top": top})):
        for _, row in _choices(chart, view)[:most].iterrows():
            parts = [value for control, value in row.items() if (control, value) != ("condition", "all")]
            stem = "-".join([chart.name, *(file_name(part.replace(" ", "_"), 60) for part in parts)])
            while f"{stem}.{format}".casefold() in map(str.casefold, files):  # Some disks ignore letter case.
                stem += "_"
            files[f"{stem}.{format}"] = partial(_drawn(chart, row, top)._write, format)
    return files

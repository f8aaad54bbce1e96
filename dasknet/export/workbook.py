"""A study's findings and tables as an Excel workbook."""

import math
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from dasknet.guards.notes import note
from dasknet.store.legend import meaning
from dasknet.store.study import Study

SHEET_ROWS = 1_048_575  # Below the header.
CELL_CHARACTERS = 32_767
NAME_CHARACTERS = 31
CUT = " [cut: see the TSV table]"


def _write_sheet(book: Workbook, sheet: Worksheet, table: pd.DataFrame) -> None:
    """Text is written and formatted as text, so that no name becomes a formula, a link or a date."""
    as_text, heading = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
    sheet.set_column(0, table.shape[1] - 1, 16)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for position, column in enumerate(table.columns):
        sheet.write_string(0, position, str(column), heading)
    cut = 0
    for row, values in enumerate(zip(*(column.tolist() for _, column in table.items()), strict=True), start=1):
        for position, value in enumerate(values):
            if isinstance(value, str):
                if len(value) > CELL_CHARACTERS:
                    value, cut = value[: CELL_CHARACTERS - len(CUT)] + CUT, cut + 1
                if value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would take it for its own XML.
                    sheet.write_rich_string(row, position, value[:1], value[1:2], value[2:], as_text)
                else:
                    sheet.write_string(row, position, value, as_text)
            elif isinstance(value, bool):
                sheet.write_boolean(row, position, value)
            elif pd.isna(value):
                continue
            elif math.isfinite(value):
                sheet.write_number(row, position, value)
            else:
                sheet.write_string(row, position, str(value))
    if cut:
        note(f"{cut:,} cells of the {sheet.name} sheet are too long for Excel. They were cut, and end by saying so.")


def write_workbook(study: Study, path: Path) -> None:
    """A sheet of findings and notes, a legend of the columns, then a sheet for each table.

    A table too long for a sheet goes on in the next.
    """
    records = study.records()
    said = [
        (analysis, kind, text)
        for kind in ("finding", "note")
        for analysis, record in records.items()
        for text in record[f"{kind}s"]
    ]
    with Workbook(str(path), {"constant_memory": True, "use_zip64": True}) as book:
        _write_sheet(book, book.add_worksheet("findings"), pd.DataFrame(said, columns=["analysis", "kind", "text"]))
        legend_sheet, legend = book.add_worksheet("legend"), []
        for name in dict.fromkeys(name for record in records.values() for name in record["tables"]):
            table = study.read(name)
            legend += [(name, column, text) for column in table if (text := meaning(name, str(column)))]
            count = max(1, math.ceil(len(table) / SHEET_ROWS))
            if count > 1:
                note(f"The {name} table has {len(table):,} rows, too many for a sheet, and is spread over {count}.")
            for part in range(count):
                suffix = f" {part + 1} of {count}" if count > 1 else ""
                rows = table.iloc[part * SHEET_ROWS : (part + 1) * SHEET_ROWS]
                _write_sheet(book, book.add_worksheet(name[: NAME_CHARACTERS - len(suffix)] + suffix), rows)
        _write_sheet(book, legend_sheet, pd.DataFrame(legend, columns=["sheet", "column", "meaning"]))

"""Tables that are not text: workbooks, Parquet, AnnData and 10x's matrices."""

import datetime
import io
import zipfile

import pandas as pd

from dasknet.errors import InputError
from dasknet.guards import limits, memory
from dasknet.guards.notes import note
from dasknet.readers.cells.formats import is_annotated, read_samples_matrix
from dasknet.readers.tables.dialect import Row
from dasknet.readers.tables.text import first_bytes, read_bytes
from dasknet.sources.source import Source


def is_workbook(source: Source) -> bool:
    return first_bytes(source, 4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_frame(source: Source) -> pd.DataFrame | None:
    """A DataFrame, Parquet, AnnData or 10x source, the last two with genes in rows; None for any other."""
    if is_annotated(source):
        values, samples, genes = read_samples_matrix(source)
        return pd.DataFrame(values, pd.MultiIndex.from_frame(genes), samples, copy=False)
    return _parquet_frame(source) if first_bytes(source, 4) == b"PAR1" else source.frame


def field_text(value: object) -> str:
    """A typed field as a text file would show it."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(float(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value).strip()


def workbook_rows(source: Source) -> list[Row]:
    """The rows of the first visible sheet that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = io.BytesIO(read_bytes(source))
    try:
        if zipfile.is_zipfile(content):
            limits.TABLE_BYTES.check(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), source)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [sheet for name in visible if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source}: a zip archive or a damaged workbook ({error}). Unpack it, or save the sheet again."
        ) from error
    if not sheets:
        raise InputError(f"{source}: the workbook is empty.")
    sheet = next((sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1), sheets[0])
    if len(sheets) > 1:
        note(f"{source}: read the sheet {sheet.name!r}, of {len(sheets)} sheets.")
    first = sheet.start[0] + 1 if sheet.start else 1
    rows = (Row(line, [field_text(field) for field in fields]) for line, fields in enumerate(sheet.to_python(), first))
    return [row for row in rows if row.filled]


def _parquet_frame(source: Source) -> pd.DataFrame:
    import pyarrow
    import pyarrow.parquet

    try:
        with source.open() as stored:
            file = pyarrow.parquet.ParquetFile(stored)
            limits.CELLS.check(count := file.metadata.num_rows * file.metadata.num_columns, source)
            memory.require(12 * count, f"Reading {source}")
            return file.read().to_pandas(split_blocks=True)  # Each column stays where it is.
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{source}: a cut-off or damaged Parquet file ({error}). Copy it again.") from error

"""Choosing a workbook's sheets, and scoring them in a copy that keeps everything else."""

import datetime
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

import sentilab
from sentilab.data import annotate, peek, read_table, write_rows
from sentilab.errors import OptionError, SentilabError

# Saved by LibreOffice: two months, a summary with a chart and an image, and a hidden sheet.
SAVED = Path(__file__).with_name("months.xlsx")


def score(texts):
    return {"loud": [text.upper() for text in texts], "p": [0.25] * len(texts)}


def save(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_sheets_that_share_their_columns_are_read_together():
    table = read_table(SAVED)
    assert (table.sheets, table.sheet) == (["all", "January", "February", "Summary"], "all")
    assert table.columns["sheet"] == ["January"] * 3 + ["February"] * 2
    assert "Read the sheets 'January', 'February', and not 'Summary'." in table.notes
    assert read_table(SAVED, sheet="all").columns == table.columns


@pytest.mark.parametrize("sheet", ["February", " february", 1])
def test_one_sheet_can_be_chosen(sheet):
    assert sentilab.read(SAVED, sheet=sheet).texts == ["Broke in a day", "Works as promised"]
    assert peek(SAVED, sheet=sheet).sheet == "February"


def test_a_wrong_sheet_is_named(tmp_path):
    with pytest.raises(OptionError, match=r"'March'.*are 'January', 'February', 'Summary'\."):
        read_table(SAVED, sheet="March")
    write_rows(tmp_path / "a.csv", ["text"], [["fine"]])
    assert read_table(tmp_path / "a.csv").sheets == []
    with pytest.raises(OptionError, match="not a workbook"):
        read_table(tmp_path / "a.csv", sheet="March")


def test_months_may_differ_a_little_and_one_may_be_called_all(tmp_path):
    book = save(
        tmp_path / "a.xlsx",
        All=[["Text", "Stars"], ["so good", 5], ["Total", 5]],
        May=[["Report"], [], ["stars", "text", "shop"], [1, "so very bad", "Oslo"]],
    )
    table = read_table(book)
    assert table.head() == [["so good", "5", "", "All"], ["so very bad", "1", "Oslo", "May"]]
    assert (table.sheets, len(read_table(book, sheet="May"))) == (["*", "All", "May"], 1)
    annotate(book, tmp_path / "b.xlsx", score)
    out = openpyxl.load_workbook(tmp_path / "b.xlsx")
    assert [cell.value for cell in out["All"]["C"]] == ["loud", "SO GOOD", None]
    assert [cell.value for cell in out["May"]["D"]] == [None, None, "loud", "SO VERY BAD"]


def test_a_scored_copy_differs_only_by_its_new_cells(tmp_path):
    assert annotate(SAVED, tmp_path / "out.xlsx", score) == 5
    before, after = parts(SAVED), parts(tmp_path / "out.xlsx")
    assert list(before) == list(after)
    changed = [name for name in before if before[name] != after[name]]
    assert changed == ["xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"]
    new_cells = re.compile(rb'<c r="[GH]\d+".*?</c>|<dimension [^>]*>')
    for name in changed:
        assert new_cells.sub(b"", after[name]) == new_cells.sub(b"", before[name])

    out = openpyxl.load_workbook(tmp_path / "out.xlsx", read_only=True, data_only=True)
    assert list(out["February"].values)[-1][-3:] == (10, "WORKS AS PROMISED", 0.25)
    assert out["January"]["G3"].value == "loud" and out["January"]["G3"].font.bold


def test_formulas_with_no_value_and_hidden_columns_do_not_get_in_the_way(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["a fine film", "=LEN(A2)"])
    book.active["C2"].number_format = book.active["F2"].number_format = "0.0"
    book.active.column_dimensions.group("B", "XFD", hidden=True)
    book.save(tmp_path / "in.xlsx")
    annotate(tmp_path / "in.xlsx", tmp_path / "out.xlsx", score)
    out = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in out[2]][:4] == ["a fine film", "=LEN(A2)", "A FINE FILM", 0.25]
    assert [(c.min, c.max) for c in out.column_dimensions.values()] == [(2, 2), (5, 16384)]


def test_cells_with_a_prefix_and_no_address(tmp_path):
    files = parts(save(tmp_path / "in.xlsx", A=[["text", "n"], ["a <fine> film", 1]]))
    xml = re.sub(rb' r="\w+"', b"", files["xl/worksheets/sheet1.xml"]).replace(b"ns=", b"ns:x=")
    with zipfile.ZipFile(tmp_path / "in.xlsx", "w") as archive:
        files["xl/worksheets/sheet1.xml"] = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml)
        for name, content in files.items():
            archive.writestr(name, content)
    annotate(tmp_path / "in.xlsx", tmp_path / "out.xlsx", score)
    out = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(out.values)[1] == ("a <fine> film", 1, "A <FINE> FILM", 0.25)


def test_a_conversion_never_shows_a_hidden_sheet(tmp_path):
    annotate(SAVED.with_suffix(".ods"), tmp_path / "out.xlsx", score)
    out = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [sheet.title for sheet in out if sheet.sheet_state != "visible"] == ["Private"]
    assert out["January"]["G4"].value == "GREAT SOUND, LOVE IT"
    notes = []
    annotate(SAVED, tmp_path / "out.csv", score, note=notes.append)
    assert not re.search("Private|secret", f"{notes}{(tmp_path / 'out.csv').read_bytes()}")


def test_long_sheet_names_stay_apart(tmp_path):
    start = b"Reviews from the northern region in "
    with zipfile.ZipFile(tmp_path / "in.ods", "w") as archive:
        for name, content in parts(SAVED.with_suffix(".ods")).items():
            archive.writestr(
                name, re.sub(rb'(?<=table:name=")(?=January|February)', start, content)
            )
    annotate(tmp_path / "in.ods", tmp_path / "out.xlsx", score)
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames[:2] == [
        "Reviews from the northern regio",
        "Reviews from the northern r (2)",
    ]


def test_what_excel_cannot_hold_is_text_or_is_refused(tmp_path):
    dates = [datetime.date(1850, 3, 4), datetime.date(1900, 2, 1), datetime.datetime(1900, 3, 1, 6)]
    texts = ["a\x0bb", "_x0041_", "😀" * 16_383]
    write_rows(tmp_path / "a.xlsx", ["date", "text"], zip(dates, texts, strict=True))
    written = [cell.value for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]]
    assert written[1:] == ["1850-03-04", "1900-02-01", dates[2]]
    assert read_table(tmp_path / "a.xlsx").columns["text"] == texts
    with pytest.raises(SentilabError, match="Row 2 has a cell of 32,768 characters"):
        write_rows(tmp_path / "b.xlsx", ["text"], [["😀" * 16_384]])

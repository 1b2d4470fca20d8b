import csv
import datetime
import gzip
import io
import json
import os
import signal
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from sentilab.data import annotate, read_table, scored_name, write_rows
from sentilab.errors import SentilabError

FIVE = 'id;review;label\n1;good café;a\n2;;b\n3;same;c\n4;same;d\n5;"two\nlines";e\n'


def score(texts):
    return {
        "label": [text.upper() if text else "(empty)" for text in texts],
        "p": [0.25 if text else None for text in texts],
    }


def csv_rows(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def piped(content, **options):
    out = io.BytesIO()
    annotate(io.BytesIO(content.encode()), out, score, **options)
    return out.getvalue().decode()


@pytest.fixture
def five(tmp_path):
    path = tmp_path / "five.csv"
    path.write_bytes(FIVE.encode())
    return path


def test_five_rows_come_back_in_order_with_their_columns(five, tmp_path):
    out, steps = tmp_path / "out.csv", []
    assert annotate(five, out, score, progress=steps.append) == steps[-1] == 5
    assert out.read_bytes().startswith(b"\xef\xbb\xbf")
    assert csv_rows(out, ";") == [
        ["id", "review", "label", "label_2", "p"],
        ["1", "good café", "a", "GOOD CAFÉ", "0.25"],
        ["2", "", "b", "(empty)", ""],
        ["3", "same", "c", "SAME", "0.25"],
        ["4", "same", "d", "SAME", "0.25"],
        ["5", "two\nlines", "e", "TWO\nLINES", "0.25"],
    ]


FORMATS = [".tsv", ".csv.gz", ".jsonl", ".json", ".parquet", ".xlsx"]


@pytest.mark.parametrize("second", FORMATS)
@pytest.mark.parametrize("first", FORMATS)
def test_every_format_converts_to_every_other(five, tmp_path, first, second):
    annotate(five, tmp_path / f"a{first}", score)
    annotate(tmp_path / f"a{first}", tmp_path / f"b{second}", score, text="review")
    found = read_table(tmp_path / f"b{second}")
    assert found.names == ["id", "review", "label", "label_2", "p", "label_3", "p_2"]
    assert found.columns["review"] == ["good café", "", "same", "same", "two\nlines"]
    assert found.columns["p"] == found.columns["p_2"] == ["0.25", "", "0.25", "0.25", "0.25"]


def test_plain_lines_from_a_pipe():
    assert piped("Good, but slow\n\nbad\n").splitlines() == [
        "text\tlabel\tp",
        "Good, but slow\tGOOD, BUT SLOW\t0.25",
        "\t(empty)\t",
        "bad\tBAD\t0.25",
    ]


def test_titles_and_a_blank_name_stay_as_they_were():
    assert (
        piped("Export\n\n,text\n0,fine\n") == "Export\r\n\r\n,text,label,p\r\n0,fine,FINE,0.25\r\n"
    )


def test_a_surveys_header_rows_stay_in_place_unscored():
    rows = ["Q1,Q2", "Why?,How was it?", '"{""Id"":1}","{""Id"":2}"', "so good,5", "so bad,1"]
    added = [",label,p", ",,", ",,", ",SO GOOD,0.25", ",SO BAD,0.25"]
    assert piped("\n".join(rows)).splitlines() == [a + b for a, b in zip(rows, added, strict=True)]


def test_json_keeps_its_types_and_its_shape():
    records = [{"id": 1, "review": {"text": "fine", "tags": [1.0]}}, {"late": True}]
    added = [{"label": "FINE", "p": 0.25}, {"label": "(empty)", "p": None}]
    expected = [record | more for record, more in zip(records, added, strict=True)]
    lines = piped("\n".join(map(json.dumps, records))).splitlines()
    assert [json.loads(line) for line in lines] == expected
    assert json.loads(piped(json.dumps({"v": 2, "rows": records}))) == {"v": 2, "rows": expected}


def test_parquet_keeps_its_types(tmp_path):
    table = pa.table(
        {
            "n": pa.array([1, None], pa.int8()),
            "text": pa.array(["fine film", None], pa.large_string()),
            "when": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "kind": pa.array(["a", "b"]).dictionary_encode(),
            "tags": [[1], []],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    annotate(tmp_path / "in.parquet", tmp_path / "out.parquet", score)
    out = pq.read_table(tmp_path / "out.parquet")
    assert out.select(table.column_names).equals(pq.read_table(tmp_path / "in.parquet"))
    assert out["p"].to_pylist() == [0.25, None]


def test_excel_keeps_its_types_and_its_other_sheets(tmp_path):
    row = ("007", "a fine film indeed", -1, True, datetime.datetime(2024, 5, 6, 7, 8))
    book = openpyxl.Workbook()
    book.active.append(["code", "text", "n", "flag", "when"])
    book.active.append(row)
    book.create_sheet("About").append(["Read me"])
    book.save(tmp_path / "in.xlsx")
    annotate(tmp_path / "in.xlsx", tmp_path / "out.xlsx", score)
    out = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert list(out["Sheet"].values)[1] == (*row, "A FINE FILM INDEED", 0.25)
    assert list(out["About"].values) == [("Read me",)]
    annotate(tmp_path / "in.xlsx", tmp_path / "out.csv", score)
    assert csv_rows(tmp_path / "out.csv")[1][2:5] == ["-1", "True", "2024-05-06 07:08:00"]


def test_a_workbook_keeps_its_formulas_and_their_values(tmp_path):
    values = ("a fine film", 42, True, "#DIV/0!")
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "n", "flag", "ratio"])
        for x, formula in enumerate(['="a fine"&" film"', "=6*7", "=1<2", "=1/0"]):
            sheet.write_formula(1, x, formula, None, values[x])
        book.add_worksheet("Sums").write_formula("A1", "=Sheet1!B2+1", None, 43)
    annotate(tmp_path / "in.xlsx", tmp_path / "out.xlsx", score)
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"].value == "=6*7"
    out = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True)
    assert list(out["Sheet1"].values)[1] == (*values, "A FINE FILM", 0.25)
    assert out["Sums"]["A1"].value == 43


def test_formulas_show_as_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+cmd|x", "@SUM(A1)", "-2+3", "\t=1", "<r>x</r>"]
    rows = [[text, "-1", -0.5] for text in texts]
    write_rows(tmp_path / "a.csv", ["=name", "label", "p"], rows)
    shown = ["'" + text for text in texts[:-1]] + texts[-1:]
    assert csv_rows(tmp_path / "a.csv") == [
        ["'=name", "label", "p"],
        *([text, "-1", "-0.5"] for text in shown),
    ]
    write_rows(tmp_path / "a.xlsx", ["text", "label", "p"], rows)
    cells = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active)[1:]
    assert [[cell.value for cell in row] for row in cells] == [[text, -1, -0.5] for text in texts]
    assert {row[0].data_type for row in cells} == {"s"}


PROSE = [
    "@name thanks", "@name thanks! See you (maybe) at 5", "@name", "+44 20 7946 0000",
    "+44 (0)20 7946 0000", "- great sound", "-10/10 would not buy", "+1 for this", "=)", "-_-",
    "@name (via radio) | news", "@name see you(:",
]  # fmt: skip
FORMULAS = [
    "=1+1", "=A1", "@SUM(1)", "+ sum (1)", "-2+3|x", "-2+3", "+B2", "-A:A", "\t=1+1", '+"a"&"b"',
    "@a b+cmd|' /c calc'!A0", "-1+HYPERLINK(A1)", "+Other!A1", "-'file:///a.ods'#$B.A1",
]  # fmt: skip


@pytest.mark.parametrize(
    ("source", "guarded"), [("in.csv", FORMULAS), ("in.jsonl", PROSE + FORMULAS)]
)
def test_only_formulas_are_changed_in_the_users_own_csv(tmp_path, source, guarded):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(PROSE + FORMULAS)])
    lines = (json.dumps({"id": 0, "text": text}) for text in PROSE + FORMULAS)
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    out, notes = tmp_path / "out.csv", []
    annotate(tmp_path / source, out, lambda texts: {"n": [1] * len(texts)}, note=notes.append)
    expected = ["'" * (text in guarded) + text for text in PROSE + FORMULAS]
    assert [row[1] for row in csv_rows(out)[1:]] == expected
    assert f"Put a ' before {len(guarded)} cells" in notes[-1]


@pytest.mark.parametrize("line", ["fine, thanks {}\nok {}", '{{"text": "fine {} {}"}}'])
def test_rows_are_scored_before_the_input_ends(line):
    content = "".join(line.format(n, "so " * 300) + "\n" for n in range(8000)).encode()
    source, read_so_far = io.BytesIO(content), []

    def watch(texts):
        read_so_far.append(source.tell())
        assert sum(map(len, texts)) < 2_100_000
        return {"p": [0.5] * len(texts)}

    annotate(source, io.BytesIO(), watch)
    assert read_so_far[0] < len(content) * 0.6


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_failure_leaves_the_destination_as_it_was(tmp_path, name):
    source, out = tmp_path / "in.csv.gz", tmp_path / name
    source.write_bytes(gzip.compress(b"text,id\n" + b"fine,1\n" * 4200 + b"a,b,c\n"))
    out.write_text("earlier")
    with pytest.raises(SentilabError, match="Line 4,202"):
        annotate(source, out, score)
    assert out.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {source, out}


JOB = """
import sys, time
from sentilab.data import annotate
def wait(done):
    if done > 5000:
        print(flush=True)
        time.sleep(60)
annotate(*sys.argv[1:], lambda texts: {"copy": texts}, progress=wait)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_job_that_is_ended_leaves_no_file(tmp_path, ending, name):
    source = tmp_path / "in.csv"
    source.write_text("text,id\n" + "a fine film,1\n" * 9000)
    command = [sys.executable, "-c", JOB, source, tmp_path / name]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as job:
        assert job.stdout.readline()
        job.send_signal(getattr(signal, ending))
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.skipif(sys.platform != "linux", reason="it writes to /dev/full")
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.xlsx.gz", "out.parquet"])
def test_a_full_disk_gets_a_plain_message(five, tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(SentilabError, match=r"Cannot write.*No space left"):
        annotate(five, tmp_path / name, score)


def test_the_destination_must_be_writable_and_not_the_source(five, tmp_path):
    for destination, message in [
        (five, "would replace the input"),
        (tmp_path / "absent" / "a.csv", "Cannot write.*No such file"),
        (tmp_path / "a.xls", "Cannot write .xls"),
    ]:
        with pytest.raises(SentilabError, match=message):
            annotate(five, destination, score)
    assert five.read_bytes() == FIVE.encode()


@pytest.mark.parametrize(
    ("source", "scored"),
    [
        ("folder/a.CSV", "a-scored.CSV"),
        ("a.jsonl.gz", "a-scored.jsonl.gz"),
        ("a.xlsm", "a-scored.xlsm"),
        ("a.xls", "a-scored.xlsx"),
        ("a.pos", "a.pos-scored.csv"),
        ("-", "scored.csv"),
    ],
)
def test_scored_name(source, scored):
    assert scored_name(source) == scored

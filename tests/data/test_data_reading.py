import csv
import gzip
import io
import json
from collections import Counter

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentilab.data import read_file, read_table
from sentilab.errors import SentilabError

TEXTS = [
    "Great phone, love it",
    "The café was déjà awful, très décevant",
    'He said "wow"; twice',
    "Broke after a week\nand they kept my money",
    "Works as promised",
    "NA",
]
LABELS = ["pos", "neg"] * 3
ROWS = list(zip(TEXTS, LABELS, strict=True))
RECORDS = [{"text": text, "label": label} for text, label in ROWS]
FRAME = pd.DataFrame(RECORDS)


def table(rows=ROWS, header=("text", "label"), **dialect):
    out = io.StringIO(newline="")
    csv.writer(out, **dialect).writerows([header, *rows] if header else rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(content, name="reviews.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME_ROWS = {
    "plain.csv": table(),
    "semicolons.csv": table(delimiter=";"),
    "tabs.txt": table(delimiter="\t"),
    "pipes.dat": table(delimiter="|"),
    "old-mac.csv": table(quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "escaped.csv": table(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "no-header.csv": table(header=None),
    "label-first.csv": table([row[::-1] for row in ROWS], header=None),
    "own-names.csv": table(header=("What did you think of your purchase?", "Verdict")),
    "spaced-header.csv": table(header=("text ", " label")),
    "spaced-header-bom.csv": table(header=("text ", " label")).encode("utf-8-sig"),
    "utf-16.tsv": table(delimiter="\t").encode("utf-16"),
    "windows.csv": table().encode("cp1252"),
    "sep-line.csv": "sep=;\n" + table(delimiter=";"),
    "title.csv": "Reviews, spring\nRows,6\n\n" + table(),
    "title-no-header.csv": "Our export\n\n" + table(header=None),
    "trailing.csv": table([(*row, "") for row in ROWS]) + ",,\n\n",
    "joined.csv": table(ROWS[:3]) + table(ROWS[3:]),
    "total.csv": table([*ROWS, ("Total:", 6)], header=None),
    "full-stop.csv": table([*ROWS[:-1], ("NA", "Neg.")]),
    "packed.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "records.json": json.dumps(RECORDS, indent=2),
    "arrays.json": json.dumps([("text", "label"), *ROWS]),
    "pandas.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "index.json": FRAME.to_json(orient="index"),
    "columns.json": json.dumps({"text": TEXTS, "label": LABELS}),
    "nested.json": json.dumps({"page": {"items": [{"review": r, "id": 7} for r in RECORDS]}}),
    "tweets.js": "window.YTD.tweets.part0 = "
    + json.dumps([{"tweet": record} for record in RECORDS], indent=1),
    "data.js": f"export const data={json.dumps({'rows': RECORDS})};\n",
    "three-row-header.csv": "Q1,Q2\nWhat did you think?,How was it?\n"
    + table(header=('{"ImportId":"QID1_TEXT"}', '{"ImportId":"QID2"}')),
    "two-row-header.csv": "Respondent ID,What did you think?,How was it?\n"
    + table([(n, *row) for n, row in enumerate(ROWS)], ("", "Open-Ended Response", "Response")),
    "german-survey.csv": "Respondent ID,Was denken Sie?,Wie war es?\n"
    + table([(n, *row) for n, row in enumerate(ROWS)], ("", "Offene Antwort", "Antwort")),
    "two-languages.csv": "text,label\n" + table(header=("文本", "标签")),
    "survey.xlsx": workbook(A=[["Q1", "Q2"], ["Tell us more.", "Overall rating"], *ROWS]),
    "table.parquet": FRAME.to_parquet(),
    "table.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "sheets.xlsx": workbook(About=[["Read me"]], Data=[["Title"], [], ["text", "label"], *ROWS]),
    "misnamed.csv": workbook(Data=ROWS),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_every_way_of_saving_gives_the_same_rows(save, name):
    data = read_file(save(SAME_ROWS[name], name))
    assert (data.name, data.texts, data.labels) == (name, TEXTS, LABELS)


def test_wild_files(shared_data):
    wild = shared_data / "wild"
    for name, truth in json.loads((wild / "truth.json").read_bytes()).items():
        found = read_table(wild / name)
        data, proposal = found.dataset(), found.propose()
        assert (len(found), len(data)) == (truth["rows"], truth["usable_rows"]), name
        assert Counter(data.labels) == truth["label_counts"], name
        assert len({text.strip() for text in data.texts}) == truth["distinct_texts"], name
        assert data.texts[0].startswith(truth["first_text"]), name
        if truth["columns"]:
            assert found.names == truth["columns"]
            assert (proposal.text, proposal.label) == (truth["text_column"], truth["label_column"])


def test_empty_rows_are_skipped_and_counted(save):
    rows = [f"review {n},{n % 2}" for n in range(36)]
    rows[5:5] = ["", ",1", "   ,0", "NA,1"]
    data = read_file(save("text,label\n" + "\n".join(rows)))
    assert (len(data), data.skipped) == (37, {"no text": 3})
    assert data.texts[5] == "NA"


@pytest.mark.parametrize("separator", ["\t", ","])
def test_stray_quotes_merge_no_rows(save, separator):
    texts = ["fine", '"Unclosed', "dull\x85 so dull", 'closed later"', '"Wow" it is', "bad", "ok"]
    lines = [f"{text}{separator}{row % 2}\n" for row, text in enumerate(texts)]
    data = read_file(save("".join(lines)))
    assert data.texts == texts
    assert "stray quote as part of the text in 2 rows, first on line 2" in data.notes[1]


def test_stray_quotes_in_a_file_that_also_uses_quotes(save):
    head = 'text,label\n"good, cheap",1\nbad,0\n"unclosed,0\n'
    assert read_file(save(head + 'fine,1\n5",0\n')).texts[2:] == ['"unclosed', "fine", '5"']
    doubtful = read_file(save(head + '5",0\n'))
    assert doubtful.texts[2:] == ["unclosed,0\n5"]
    assert "look like rows as one text in 1 row, first on line 4" in doubtful.notes[0]


@pytest.mark.parametrize("first", ["i am scared\t#N/A", "Scary!\tfear", "so very scared\tabout 1"])
def test_an_odd_first_row_is_not_taken_for_a_header(save, first):
    assert len(read_table(save(first + "\n" + "so sad\t0\nso glad\t1\n" * 3))) == 7


def test_a_label_that_is_also_a_column_name_is_not_taken_for_a_header(save):
    labels = ["feedback", "question", "feedback", "question", "feedback"]
    lines = [f"message {n} here,{label}\n" for n, label in enumerate(labels)]
    assert read_file(save("".join(lines)), label=1).labels == labels


@pytest.mark.parametrize("header", [("text", "label"), ("Q1", "Q2"), ("Why?", "How was it?")])
@pytest.mark.parametrize(
    "first", [("Why so bad?", "neg"), ("Fine", "postive"), ("Why?", ""), ("Fine", "no rating")]
)
def test_an_odd_first_answer_is_no_part_of_the_header(save, header, first):
    assert read_table(save(table([first, *ROWS], header))).head(1) == [list(first)]


@pytest.mark.parametrize(
    ("name", "values", "is_label"),
    [
        ("airline", ["United", "Delta"], False),
        ("category", ["Books", "Toys"], False),
        ("verified", ["yes", "no", "yes", "unknown"], False),
        ("retweets", [0, 1, 2], False),
        ("passengers", [1, 2, 3, 4, 5], False),
        ("class", ["ham", "spam"], True),
        ("is_positive", [0, 1], True),
        ("category", [-1, 0, 1], True),
        ("Ann", ["good", "bad"], True),
        ("Urteil", ["2 von 5", "4 von 5"], True),
        ("Q2", [1, 2, 3, 4, 5], True),
        ("rating", [1, 2, 3, 4, 5] * 5 + ["no rating"], True),
    ],
)
def test_a_label_is_proposed_only_where_its_name_or_values_say_so(save, name, values, is_label):
    rows = [(f"my flight {n} was late", value) for n, value in enumerate(values * 10)]
    proposal = read_table(save(table(rows, ("text", name)))).propose()
    assert (proposal.label, proposal.label_candidates) == (name if is_label else None, [name])


def test_stars_does_not_take_a_count_for_ratings(save):
    rows = [(f"my flight {n} was late", n % 4) for n in range(20)]
    with pytest.raises(SentilabError, match="It could be 'retweets'"):
        read_file(save(table(rows, ("text", "retweets"))), stars=3)


def test_unquoted_commas_without_a_header(save):
    texts = ["Loved it, really", "awful", "fine, I guess, yes", "never again", "best ever"]
    data = read_file(save("".join(f"{text},{n % 2}\n" for n, text in enumerate(texts))))
    assert (data.texts, data.labels) == (texts, list("01010"))


def test_ragged_rows_are_mended_with_a_note_or_refused(save):
    head = "id,text,label\n1,good,pos\n2,awful,neg\n3,so nice,pos\n"
    data = read_file(save(head + "4,slow, and rude,neg\n5,cut short\n"))
    assert (data.texts[3], data.labels[3]) == ("slow, and rude", "neg")
    assert data.skipped == {"no label": 1}
    assert "line 5" in data.notes[0]
    assert "line 6" in data.notes[1]
    with pytest.raises(SentilabError, match="Line 5 has 4 cells where the table has 3"):
        read_file(save(head + "4,slow,neg,call back\n"))


def test_a_space_after_each_separator(save):
    data = read_file(save('label, text\npos, "good, cheap"\nneg, too slow\n'))
    assert data.texts == ["good, cheap", "too slow"]


def test_utf8_that_starts_as_a_long_run_of_ascii(save):
    data = read_file(save("text,label\n" + f"{'fine ' * 1000},1\n" * 900 + "très 好,0\n"))
    assert data.texts[-1] == "très 好"


@pytest.mark.parametrize(
    ("encoding", "early", "late", "late_encoding"),
    [
        ("cp1252", "Très déçu, le café était froid", "l’œuvre à 5 €", "cp1252"),
        ("cp1252", "Très déçu, le café était froid", "un café", "utf-8"),
        ("cp1252", "Schöne Größe für Kinder", "zu groß…", "cp1252"),
        ("gbk", "房间很干净，服务也很好", "隔音太差了啊", "utf-8"),
        ("gbk", "房间很干净，服务也很好", "没", "gbk"),
        ("utf-8", "房间很干净，服务也很好", "très 好", "utf-8"),
    ],
)
def test_text_past_the_stretch_that_told_the_encoding(
    save, monkeypatch, encoding, early, late, late_encoding
):
    monkeypatch.setattr("sentilab.data.source._HEAD_BYTES", 2000)
    head = table([(early, 1)] * 200).encode(encoding)
    data = read_file(save(head + f"{late},0\n".encode(late_encoding)))
    assert data.texts == [early] * 200 + [late]


@pytest.mark.parametrize("early", ["plain", "très 好"])
def test_a_late_byte_that_does_not_fit_is_an_error(save, monkeypatch, early):
    monkeypatch.setattr("sentilab.data.source._HEAD_BYTES", 2000)
    with pytest.raises(SentilabError, match=r"not all in one encoding.*un caf"):
        read_file(save(table([(early, 1)] * 400).encode() + b"un caf\xe9,0\n"))


def test_a_total_is_counted_and_a_short_last_text_is_kept(save):
    rows = "Loved it\t1\nSo dull\t0\n" * 3
    data = read_file(save(rows + "Total\t3\n"))
    assert (data.classes, data.skipped) == (["0", "1"], {"a total": 1})
    assert read_file(save(rows + "Average\t0\n")).texts[-1] == "Average"


def test_a_few_labels_in_a_long_file_are_found(save):
    rows = [(n, f"my review {n}", LABELS[n] if n < 2 else "") for n in range(40_000)]
    data = read_file(save(table(rows, ("id", "comment", "sentiment"))))
    assert (data.labels, data.skipped) == (LABELS[:2], {"no label": 39_998})


def test_replies_and_time_stamps_are_not_proposed(save):
    reply = "Thank you for writing to us. We will look into it and be in touch. "
    rows = [(f"Mon Apr 06 22:19:0{n % 3} PDT", t, reply + t, n % 2) for n, t in enumerate(TEXTS)]
    names = ("Sent", "Review Content", "Company Response", "Stars")
    proposal = read_table(save(table(rows, names))).propose()
    assert (proposal.text, proposal.label_candidates) == ("Review Content", ["Stars"])


def test_a_survey_scale_is_ordered(save):
    scale = ["Very dissatisfied", "Dissatisfied", "Neither satisfied nor dissatisfied"]
    scale += ["Somewhat satisfied", "Extremely satisfied"]
    assert read_file(save(table(zip(TEXTS, scale, strict=False)))).classes == scale


@pytest.mark.parametrize(
    "lines",
    [
        ["Good, but slow", "Bad, and late", "Fine, I guess"],
        ['"Wow", she said', "plain", "one, two, three; four", '"Quoted"'],
        ["Costs 1,000 dollars"],
        ["great review", "[spoiler] he dies"],
    ],
)
def test_one_text_a_line_is_not_split(save, lines):
    found = read_table(save("\n".join(lines), "texts.txt"))
    assert (found.names, found.head(9)) == (["text"], [[line] for line in lines])


def test_fasttext(save):
    data = read_file(save("__label__10 good, really\ndull\t__label__2\n", "a.txt"))
    assert (data.texts, data.classes) == (["good, really", "dull"], ["__label__2", "__label__10"])


def test_a_file_for_each_class(save, tmp_path):
    files = [save("so good\nfine, thanks\n", "set/rt.pos"), save("awful\n", "set/rt.neg")]
    save("Not data", "set/README.md")
    assert read_file(files).labels == ["pos", "pos", "neg"]
    data = read_file(tmp_path / "set")
    assert (data.name, data.texts) == ("set", ["awful", "so good", "fine, thanks"])


def test_a_folder_for_each_class(save, tmp_path):
    for name, text in {"ham/1.txt": "Hi,\nall", "ham/2.txt": "Yo", "spam/1.txt": "Buy\n"}.items():
        save(text, f"mail/{name}")
    data = read_file(tmp_path / "mail")
    assert (data.texts, data.labels) == (["Hi,\nall", "Yo", "Buy"], ["ham", "ham", "spam"])


def test_files_that_have_labels_keep_them(save):
    assert read_file([save(table(), "a.csv"), save(table(), "b.csv")]).labels == LABELS * 2


@pytest.fixture
def export(save):
    columns = {
        "Id": range(20),
        "Date": pd.date_range("2024-01-01", periods=20),
        "ProductDescription": "A kettle " * 30,
        "ReviewTitle": [f"My title {n}" for n in range(20)],
        "ReviewBody": [f"{TEXTS[n % 6]} {n}" for n in range(20)],
        "Verified": [n % 3 == 0 for n in range(20)],
        "Country": ["DE", "FR"] * 10,
        "Stars": [1, 2, 3, 4, 5] * 4,
    }
    return save(pd.DataFrame(columns).to_csv(index=False))


def test_columns_are_proposed_and_can_be_changed(export):
    proposal = read_table(export).propose()
    assert (proposal.text, proposal.label) == ("ReviewBody", "Stars")
    assert proposal.label_candidates[:3] == ["Stars", "Verified", "Country"]
    data = read_file(export, text=" reviewtitle", label=6)
    assert (data.texts[0], data.classes) == ("My title 0", ["DE", "FR"])
    assert data.columns["Stars"][:2] == ["1", "2"]
    assert Counter(read_file(export, stars=2).labels) == {"negative": 8, "positive": 8}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"text": "body"}, "no column 'body'. The columns are 'Id', 'Date'"),
        ({"label": 8}, "no column 8"),
        ({"label": "Id"}, "look like ids"),
        ({"text": "Stars", "label": "Stars"}, "cannot be both"),
    ],
)
def test_a_wrong_column_is_named(export, choice, message):
    with pytest.raises(SentilabError, match=message):
        read_file(export, **choice)


UNREADABLE = {
    "The file is empty": b"",
    "no rows of data": "text,label\n",
    "is not text": bytes(range(256)) * 4,
    "damaged or cut short": gzip.compress(table().encode())[:-20],
    "Parquet file is damaged": FRAME.to_parquet()[:-20],
    "not a workbook": workbook(Data=ROWS)[:-20],
    "Line 2 is not valid JSON": '{"text": "a", "label": 1}\n{"text": oops}\n',
    "a web page": "<html><table>\n<tr><td>good</td><td>1</td></tr>\n</table></html>",
    "nested too deeply": '{"a":' * 100_000,
    "Line 1 has several labels": "__label__a __label__b hello\n",
    "holds the text. The columns are 'id', 'n', 'label'": "id,n,label\n1,5,pos\n2,6,neg\n",
    "only the column 'text'": "one text\nanother text\n",
    "label. It could be 'Ann', 'Bob'": table([(*r, r[1]) for r in ROWS], ("text", "Ann", "Bob")),
    "text. It could be 'en', 'fr'": table([(r[0], *r) for r in ROWS], ("en", "fr", "label")),
}


@pytest.mark.parametrize("message", UNREADABLE)
def test_what_cannot_be_read_is_explained(save, message):
    with pytest.raises(SentilabError, match=message):
        read_file(save(UNREADABLE[message]))


@pytest.mark.parametrize("source", ["absent.csv", "absent/reviews.csv", "x" * 5000], ids=range(3))
def test_a_missing_file(source):
    with pytest.raises(SentilabError, match="no file or folder"):
        read_file(source)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    texts=st.lists(st.text('ab é好,;\t|"\n\r\\\x85', min_size=1).filter(str.strip), min_size=1),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8-sig", "utf-16"]),
    step=st.sampled_from([1, -1]),
)
def test_what_a_csv_writer_wrote_is_read_back(
    tmp_path_factory, texts, separator, line_end, encoding, step
):
    rows = [("text", "label"), *((text, str(n % 2)) for n, text in enumerate(texts))]
    lines = (table([row[::step]], None, delimiter=separator)[:-2] + line_end for row in rows)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes("".join(lines).encode(encoding))
    assert read_file(path).texts == texts


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*'ab1 ,;\t"\n\r{}[]:\\', "text", "label", "sep=", "__label__", '"a"'])
    ),
    st.sampled_from(["any.csv", "any.txt", "any.json", "any.jsonl"]),
)
def test_any_text_is_read_or_explained(tmp_path_factory, pieces, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes("".join(pieces).encode())
    try:
        data = read_file(path)
    except SentilabError:
        return
    assert len(data.texts) == len(data.labels) > 0

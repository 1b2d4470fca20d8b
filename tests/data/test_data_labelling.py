"""Labels as people type them by hand."""

import pytest

import sentilab
from sentilab import Dataset, SentilabError
from sentilab.data import parse_pairs, preview

TYPED = (
    ["Positive"] * 60 + ["pos"] * 70 + ["Negative"] * 40 + ["neg", "?", "TBD", "postive", "spam"]
)


@pytest.fixture
def data():
    return Dataset([f"text {row}" for row in range(len(TYPED))], TYPED)


def test_short_forms_join_their_words_and_placeholders_are_no_label(data):
    seen = preview(data)
    assert seen.class_counts == {"Negative": 41, "Positive": 130, "postive": 1, "spam": 1}
    assert seen.skipped == {"no label": 2}
    assert any("Few rows are 'postive', 'spam'" in remark for remark in seen.remarks)


def test_short_forms_alone_stay_as_typed():
    assert Dataset(["a", "b"], ["pos", "neg"]).classes == ["neg", "pos"]


def test_relabelling_merges_and_leaves_out(data):
    mended = data.relabel({"POSTIVE": "positive", "spam": ""})
    assert preview(mended).class_counts == {"Negative": 41, "Positive": 131}
    assert mended.skipped["a label mapped to nothing"] == 1
    assert len(data.classes) == 4
    with pytest.raises(SentilabError, match="No row has the label 'ham'"):
        data.relabel({"ham": "spam"})


def test_pairs():
    lines = [" a b = c ", "", "spam =", "1 = poor = negative", "=)=positive", "vectors=a=b.txt"]
    assert parse_pairs(lines) == {
        "a b": "c",
        "spam": "",
        "1 = poor": "negative",
        "=)": "positive",
        "vectors": "a=b.txt",
    }
    with pytest.raises(SentilabError, match="'spam' has no ="):
        parse_pairs(["spam"])


def test_a_file_that_would_give_no_rows_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nso good,pos\nso bad,neg\n")
    (tmp_path / "b.csv").write_text("body,label\nvery good,pos\nvery bad,neg\n")
    with pytest.raises(SentilabError, match=r"b\.csv has no column 'text'"):
        sentilab.read([tmp_path / "a.csv", tmp_path / "b.csv"], text="text", label="label")

import json
import subprocess
import sys
from collections import Counter
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentilab import limits
from sentilab.data import Dataset, match_labels, polarity, preview
from sentilab.errors import SentilabError

BINARY = ["negative", "positive"]


def labelled(labels):
    return Dataset([f"text {row}" for row in range(len(labels))], labels)


def test_pandas_and_numpy_columns_with_gaps():
    frame = pd.DataFrame({"t": ["NA", None, " as typed ", "x"], "y": [1.0, 0.0, 0.0, np.nan]})
    data = Dataset(frame.t, frame.y, columns={"id": np.arange(4)})
    assert (data.texts, data.labels) == (["NA", " as typed "], ["1", "0"])
    assert data.columns == {"id": ["0", "2"]}
    assert data.skipped == {"no text": 1, "no label": 1}


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["Positive", " positive", "POSITIVE", "positive", "negative"], BINARY),
        ([1, "1.0", 1.0, "10", "2", "-1", "1,0", "1.00e+01", "NA"], ["-1", "1", "2", "10"]),
        (["good", "neutral", "very bad", "bad"], ["very bad", "bad", "neutral", "good"]),
        (["好评", "差评", "中评"], ["差评", "中评", "好评"]),
        (["joy", "Fear", "anger"], ["anger", "Fear", "joy"]),
    ],
)
def test_spellings_merge_and_classes_ignore_row_order(labels, classes):
    assert labelled(labels).classes == labelled(labels[::-1]).classes == classes


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        ("one text", ["x"], "as a list"),
        ([" ", ""], ["x", "y"], "No row has both.*2 with no text"),
        (["a"] * 30, range(30), "look like ids.*30 different"),
        (["a"] * 2010, list(range(201)) * 10, "look like ids.*201 different"),
        (["a", "b" * (limits.MAX_TEXT_CHARACTERS + 1)], ["x", "y"], "row 2 has 200,001"),
    ],
    ids=range(6),
)
def test_bad_input_names_its_cause(texts, labels, message):
    with pytest.raises(SentilabError, match=message):
        Dataset(texts, labels)


def test_split_is_stratified_and_seeded():
    data = labelled(["a"] * 90 + ["b"] * 10)
    rest, held = data.split(0.2, seed=1)
    assert Counter(held.labels) == {"a": 18, "b": 2}
    assert sorted(rest.texts + held.texts) == sorted(data.texts)
    assert held.texts == data.split(0.2, seed=1)[1].texts != data.split(0.2, seed=2)[1].texts


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(["ok", "OK ", "so so", "So  so"]), st.sampled_from("ab"))),
    st.floats(0.01, 0.99),
    st.integers(0, 9),
)
def test_split_never_parts_repeats_and_loses_nothing(repeats, fraction, seed):
    rows = repeats + [(f"{label} {n}", label) for label in "ab" for n in range(8)]
    data = Dataset(*zip(*rows, strict=True))
    rest, held = data.split(min(fraction, 0.5), seed)
    assert not set(rest.text_hashes) & set(held.text_hashes)
    assert rest.classes == held.classes == ["a", "b"]
    assert len(rest) + len(held) == len(rows)


def test_split_names_what_is_missing():
    with pytest.raises(SentilabError, match="Every row has the label 'a'"):
        labelled(["a"] * 5).split(0.2, 0)
    with pytest.raises(SentilabError, match=r"'rare' \(1 row\)"):
        labelled(["a"] * 5 + ["rare"]).split(0.2, 0)


def test_select_keeps_columns_and_hashes_aligned():
    data = Dataset(["A  b", "c", "a B"], ["x", "y", "x"], columns={"n": [1, 2, 3]})
    hashes, part = data.text_hashes, data.select([2, 0])
    assert (part.texts, part.classes, part.columns) == (["a B", "A  b"], ["x"], {"n": ["3", "1"]})
    assert part.text_hashes.tolist() == [hashes[0], hashes[0]]
    assert part.fingerprint != data.fingerprint
    assert data.select(np.array([False, True, False])).texts == ["c"]


def test_hashes_are_the_same_in_a_new_process_that_imports_nothing_heavy():
    code = (
        "import sys; from sentilab.data import Dataset; print(Dataset(['Hi'], [1]).fingerprint,"
        "*{'pandas', 'pyarrow', 'huggingface_hub'} & sys.modules.keys())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == [Dataset(["Hi"], [1]).fingerprint]


@pytest.mark.parametrize(
    "ratings",
    [
        [1, 2, 3, 4, 5],
        [0, 1, 2, 3, 4],
        [1, 4, 6, 7, 10],
        ["1 star", "2 stars", "3/5", "★★★★☆", "5.0 out of 5 stars"],
    ],
)
def test_stars_are_grouped(ratings):
    data = labelled(ratings)
    assert data.group_stars(3).labels == ["negative"] * 2 + ["neutral"] + ["positive"] * 2
    two = data.group_stars(2)
    assert two.labels == ["negative"] * 2 + ["positive"] * 2
    assert (two.skipped, data.skipped) == ({"a middle rating": 1}, {})


@pytest.mark.parametrize("labels", [BINARY, [0, 1], [-1, 0, 1]])
def test_other_labels_are_not_stars(labels):
    with pytest.raises(SentilabError, match="not star ratings"):
        labelled(labels).group_stars(2)


@pytest.mark.parametrize(
    "pair",
    ["neg pos", "False True", "0 1", "-1 1", "0 4", "1 5", "負面 正面", "__label__1 __label__2"],
)
def test_other_spellings_match_negative_and_positive_both_ways(pair):
    pair = pair.split()
    match = match_labels(pair[::-1], BINARY)
    assert match.mapping == dict(zip(pair, BINARY, strict=True))
    assert f"{pair[0]!r} as 'negative'" in match.note
    assert match_labels(BINARY, pair).mapping == dict(zip(BINARY, pair, strict=True))


@pytest.mark.parametrize("pair", ["4,5", "3,4", "1,3", "-1,0", "2,10", "1 star,2 stars"])
def test_two_numbers_that_need_not_be_bad_and_good_are_asked_about(pair):
    with pytest.raises(SentilabError, match="does not know the labels"):
        match_labels(pair.split(","), BINARY)


def test_equal_labels_match_without_a_note():
    match = match_labels(["1.0", "0.0"], ["0", "1"])
    assert (match.mapping, match.note) == ({"0.0": "0", "1.0": "1"}, "")


@pytest.mark.parametrize(
    ("found", "known", "unknown"),
    [
        (["0.0", "1.0", "2"], ["0", "1"], "label '2';"),
        (["1", "2"], ["0", "1"], "label '2';"),
        (["neg", "neutral", "pos"], BINARY, "label 'neutral';"),
        (["1"], BINARY, "label '1';"),
        (["ham", "spam"], BINARY, "labels 'ham', 'spam';"),
    ],
)
def test_an_unknown_label_is_named(found, known, unknown):
    with pytest.raises(SentilabError, match=f"{unknown}.*mapping"):
        match_labels(found, known)


def test_a_mapping_comes_first():
    match = match_labels(["meh", "pos"], BINARY, {"MEH": "Negative"})
    assert match.mapping == {"meh": "negative", "pos": "positive"}
    with pytest.raises(SentilabError, match="Cannot map 'meh' to 'middling'"):
        match_labels(["meh"], BINARY, {"meh": "middling"})


def test_polarity():
    assert polarity(["positive", "neutral", "negative"]) == [1, 0, -1]
    assert polarity(list("12345")) == [-1, -0.5, 0, 0.5, 1]
    assert polarity(["-1", "0"]) == [-1, 1]
    assert polarity(["ham", "spam"]) is None


def test_preview():
    data = Dataset(["Good", "good ", "bad", "", "bad"], ["pos", "neg", "neg", "pos", "neg"])
    seen = json.loads(json.dumps(asdict(preview(data))))
    assert seen["first_rows"][0] == {"text": "Good", "label": "pos"}
    assert (seen["class_counts"], seen["majority_share"]) == ({"neg": 3, "pos": 1}, 0.75)
    assert seen["lengths"] == {"shortest": 3, "median": 3, "mean": 3.75, "longest": 5}
    assert (seen["skipped"], seen["repeats"], seen["conflicts"]) == ({"no text": 1}, 2, 1)
    assert seen["conflict_examples"] == [{"text": "Good", "labels": ["neg", "pos"]}]

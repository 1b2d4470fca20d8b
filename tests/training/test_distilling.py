"""Training on probabilities and weights, and on a teacher's answers."""

import numpy as np
import pytest

import sentilab
from sentilab import Dataset, SentilabError
from trained import by_hand, quick, sample, write_reviews

VOTES = {"red": (3, 0, 0), "green": (0, 3, 0), "blue": (0, 0, 3), "the": (0, 0, 0)}


def colours(rows):
    random = np.random.default_rng(0)
    return [" ".join(random.choice(list(VOTES), 6)) for _ in range(rows)]


@pytest.mark.parametrize("architecture", ["textcnn", "sakcnn", "nbsvm", "bilstm"])
def test_any_network_learns_from_a_teacher_with_no_labels(architecture):
    teacher = by_hand(VOTES, labels=("r", "g", "b"))
    student = sentilab.train(
        architecture, None, teacher=teacher, unlabelled=[*colours(900), "", "qzx"], preset="debug",
        epochs=8,
    )  # fmt: skip
    assert student.predict(["red red the red", "green the green", "blue blue"]) == ["r", "g", "b"]
    assert student.training.summary.startswith("Agreement with by-hand")
    assert not np.isin(student.rows.validation, student.rows.training).any()


def test_a_student_takes_on_its_teachers_doubt():
    teacher = by_hand({"good": 1.0, "bad": -1.0, "the": 0.0})
    texts = [
        f"{'the ' * a}{word}{' the' * b}"
        for word in ("good", "bad")
        for a in range(12)
        for b in range(12)
    ]
    student = sentilab.train(
        "textcnn",
        None,
        teacher=teacher,
        unlabelled=texts,
        preset="debug",
        epochs=15,
        word_dropout=0,
        dropout=0,
    )
    np.testing.assert_allclose(
        student.predict_proba(texts), teacher.predict_proba(texts), atol=0.06
    )


def test_labelled_rows_validate_but_never_those_of_the_teacher():
    teacher = quick("textcnn")
    numbered = sample().relabel({"negative": "0", "positive": "1"})
    student = quick("sakcnn", numbered, teacher=teacher, unlabelled=sample().texts, seed=5)
    assert student.labels == ["0", "1"]
    assert np.array_equal(student.rows.validation, teacher.rows.validation)
    assert student.training.summary.startswith("Accuracy")


def test_the_command_takes_a_teacher_and_a_file_of_texts(run, tmp_path):
    write_reviews(texts := tmp_path / "texts.csv", sample())
    options = "--teacher", "sakcnn-en", "--unlabelled", texts, "--preset", "debug", "--json"
    record = run("train", "textcnn", *options).json
    assert (record["teacher"], record["has_labels"]) == ("sakcnn-en", False)
    assert record["accuracy"] > 0.7


def test_soft_targets_replace_the_labels():
    upside_down = [[label == "positive", label == "negative"] for label in sample().labels]
    model = quick("textcnn", soft_targets=np.array(upside_down) * 0.8 + 0.1, epochs=1)
    assert model.training.accuracy < 0.4


@pytest.mark.parametrize("architecture", ["textcnn", "nbsvm"])
def test_a_heavier_row_wins(architecture):
    texts = [f"zorb {word}" for word in sample().texts[:60]] * 2
    data = Dataset(texts, ["a"] * 60 + ["b"] * 60)
    for weights, label in ([1] * 60 + [0.05] * 60, "a"), ([0.05] * 60 + [1] * 60, "b"):
        validation = Dataset(["zorb"], [label])
        model = quick(architecture, data, row_weights=weights, validation=validation)
        assert set(model.predict(texts)) == {label}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unlabelled": ["a"]}, "need a teacher"),
        ({"teacher": "sakcnn-en", "data": None}, "a teacher and unlabelled texts"),
        ({"teacher": "sakcnn-en", "data": None, "unlabelled": ["good"] * 50}, "10 or more"),
        ({"teacher": "sakcnn-en", "data": None, "unlabelled": ["qzxv"]}, "knows none"),
        (
            {"teacher": "sakcnn-en", "data": Dataset(["a", "b", "c", "d"], ["x", "x", "y", "y"])},
            "'x'",
        ),
        ({"row_weights": [1, 2]}, r"shape \(2,\)"),
        ({"row_weights": [-1] * 660}, "none below 0"),
        ({"soft_targets": [[1, 1]] * 660}, "add up to 1"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(SentilabError, match=message):
        sentilab.train("textcnn", **{"data": sample(), "preset": "debug"} | options)

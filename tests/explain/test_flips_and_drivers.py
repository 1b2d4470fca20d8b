"""What would change a model's mind, and what drives it over a whole data set."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sentilab
from trained import both, by_hand, quick, sample, trained

FILLERS = dict.fromkeys(["a", "an", "film", "it", "is", "ca", "can", "'", "s", "-", ".", ","], 0)
VOTES = FILLERS | {
    "good": 2, "bad": -2, "awful": -3, "excellent": 3, "n't": -2, "zany": 2, "meh": -0.5,
    "well": 1, "made": 1, "干净": 2, "脏": -2, "房间": 0, "很脏": -2, "很": 0,
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "flipped"),
    [
        ("a good film.", "a bad film."),
        ("Bad film", "Good film"),
        ("An AWFUL film", "An EXCELLENT film"),
        ("zany film, meh", "film, meh"),
        ("meh, it is zany.", "meh, it is."),
        ("it's a well-made film, meh", "it's a film, meh"),
        ("it can't, well", "it can, well"),
        ("it zany film zany, meh", "it film, meh"),
        ("good", "bad"),
        ("房间干净", "房间脏"),
        ("房间很脏", "房间很干净"),
    ],
)
def test_a_flip_deletes_whole_words_or_turns_them_around(text, flipped):
    flip = by_hand(VOTES).flip(text)
    assert flip.text == flipped
    assert all(edit.old == text[edit.start : edit.end] for edit in flip.edits)


@pytest.mark.parametrize("text", ["zany", "zany.", "?!", "qwzx vbnm", "zany " * 30 + "meh"])
def test_no_flip_rests_on_an_emptied_or_unread_text(text):
    assert by_hand(VOTES).flip(text) is None


def test_a_flip_says_which_of_a_repeated_word_to_change():
    flip = by_hand(VOTES).flip("Bad film, it is a bad film, it is a zany film")
    assert flip.steps == ["Change “Bad” to “Good” (1 of 2, in “Bad film, it”)"]
    flip = by_hand(VOTES).flip("it is zany, a film is zany, meh")
    assert flip.steps == [
        "Delete “zany” (1 of 2, in “it is zany, a film”)",
        "Delete “zany” (2 of 2, in “film is zany, meh”)",
    ]
    assert by_hand(VOTES).flip("a good film").steps == ["Change “good” to “bad”"]


def test_a_flip_goes_on_to_a_sure_answer_or_says_that_it_found_none():
    model = by_hand(FILLERS | {"zany": 2, "odd": 1, "meh": -1.1})
    sure = model.flip("it is zany, odd, meh")
    assert (sure.text, sure.label, sure.unsure) == ("it is,, meh", "negative", False)
    unsure = by_hand(FILLERS | {"zany": 2, "meh": -0.1}).flip("it is a zany film, meh")
    assert (unsure.text, unsure.label, unsure.unsure) == ("it is a film, meh", "negative", True)


@both
def test_every_flip_is_what_scoring_the_edited_text_gives(architecture):
    model = trained(architecture)
    flips = {text: flip for text in sample().texts[:20] if (flip := model.flip(text))}
    assert len(flips) >= 15
    for text, flip in flips.items():
        answer = model.answer([flip.text])[0]
        assert (flip.label, flip.probability) == (answer.label, answer.probability)
        assert flip.unsure == answer.unsure
        assert [flip.label] != model.predict([text])


@given(st.lists(st.sampled_from([*VOTES, " ", " ", "\n", "👍", "<br>"]), max_size=12).map("".join))
def test_edits_never_overlap(text):
    model, text = by_hand(VOTES), text + " film"
    if flip := model.flip(text):
        edges = [edge for edit in flip.edits for edge in (edit.start, edit.end)]
        assert edges == sorted(edges)
        assert model.predict([flip.text]) == [flip.label] != model.predict([text])


@both
def test_drivers_expose_a_planted_shortcut(architecture):
    data = sample()
    texts = [
        f"With Zed Quarl. {text}" if label == "negative" and row % 4 else text
        for row, (text, label) in enumerate(zip(data.texts, data.labels, strict=True))
    ]
    drivers = quick(architecture, sentilab.Dataset(texts, data.labels)).drivers(texts, 5)
    assert any("Zed" in d.phrase or "Quarl" in d.phrase for d in drivers["negative"][:3])
    assert not any("Zed" in d.phrase or "Quarl" in d.phrase for d in drivers["positive"])
    assert [len(found) for found in drivers.values()] == [5, 5]


def test_drivers_report_the_effect_and_the_texts():
    texts = ["Good film", "Good Good", "", "it is bad", "bad.", "bad", "awful"]
    drivers = by_hand(VOTES, temperature=2).drivers(texts)
    found = {label: [(d.phrase, d.effect, d.texts) for d in ds] for label, ds in drivers.items()}
    assert found == {"negative": [("bad", 1, 3)], "positive": [("Good", 1, 2)]}


def test_drivers_of_three_classes():
    model = by_hand({"awful": (3, 0, 0), "okay": (0, 2, 0), "superb": (0, 0, 1)}, "abc")
    drivers = model.drivers(["awful", "okay", "superb"] * 2)
    found = [(d.phrase, d.effect) for ds in drivers.values() for d in ds]
    assert found == [("awful", 3), ("okay", 2), ("superb", 1)]


@pytest.mark.parametrize("texts", [[], [""], ["good"], ["?!", "?!"]])
def test_too_few_texts_have_no_drivers(texts):
    assert trained("textcnn").drivers(texts) == {"negative": [], "positive": []}

"""Text as people type it reads as the plain spelling, in every model."""

from functools import cache

import numpy as np
import pytest

import sentilab
from sentilab import Dataset
from trained import quick, trained

load = cache(sentilab.load)
SAME = {
    "It isn't good": [
        "It isnt good",
        "It isnʼt good",
        "It isn&#39;t good",
        "IT ISN&amp;#x27;T GOOD",
    ],
    "I don't like it": ["I dont like it", "I DONT like it"],
    'fast & "cheap"': ["fast &amp; &quot;cheap&quot;"],
    "it arrived today": [
        "it arrived today https://example.com/best-great-deals",
        "@happy_days it arrived today",
        "it arrived www.awful.example today love.you@example.org",
    ],
    "worst service ever": ["#WorstServiceEver", "#worstserviceever"],
    "never again": ["#neveragain"],
    "so good": ["sooooo goooood", "sssso gooood"],
    "really bad": ["reallllly baaaaad"],
    "fine 😞": ["fine :(", "fine :-((", "fine:'("],
    "fine 😍": ["fine <3", "fine &lt;3", "fine ❤️"],
    "ممتاز": ["مُمْتَاز", "ممتـــاز"],
}


@pytest.mark.parametrize("name", ["textcnn-en", "sakcnn-general", "sakcnn-multi"])
@pytest.mark.parametrize("plain", SAME)
def test_a_spelling_makes_no_difference(name, plain):
    probabilities = load(name).predict_proba([plain, *SAME[plain]])
    np.testing.assert_allclose(probabilities[1:], [probabilities[0]] * len(SAME[plain]), atol=1e-5)


@pytest.mark.parametrize("text", ["8:30", "1<3", "Rocky III", "a://b", "#1", "cantor", "AT&T;"])
def test_what_only_looks_so_is_left_alone(text):
    tokens = trained("textcnn").tokenizer.pipeline.normalizer.normalize_str(text)
    assert tokens == text.lower()


@pytest.mark.parametrize("name", ["sakcnn-en", "sakcnn-multi"])
def test_highlights_land_on_the_characters_as_typed(name):
    text = "@me sooooo goooood &amp; #BestDay :-) isn&#39;t https://x.example مُمْتَازٌ"
    assert [token.text for token in load(name).explain(text).tokens] == [
        *["sooooo", "goooood", "&amp;", "#Best", "Day", ":-)", "is", "n&#39;t", "مُمْتَازٌ"]
    ]


def test_a_word_that_was_trained_without_vowel_marks_is_known_with_them():
    rows = [(f"{word} {n}", word) for word in ("ممتاز", "سيء") for n in range(40)]
    model = quick("textcnn", Dataset(*zip(*rows, strict=True)), vectors="learned")
    assert model.predict(["مُمْتَاز", "ممتـــاز"]) == ["ممتاز"] * 2

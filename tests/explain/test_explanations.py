"""Every method finds what a model relies on, and the faithfulness figures mean what they say."""

import copy
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from typer.testing import CliRunner

import sentilab
from sentilab import SentilabError
from sentilab.cli import app
from sentilab.explain import highlight, most_faithful
from sentilab.text.tokenizer import UNKNOWN
from sentilab.views import palette, render
from trained import both, by_hand, long_review, quick, sample, trained

GENERAL = ["integrated-gradients", "gradient-x-input", "saliency", "occlusion", "lime", "shapley"]
REVIEW = "The cast is great, but the film is a bore. I would not watch it again."
VOTES = {"superb": 2, "fine": 0.5, "dull": -1, "it": 0}
GRADES = {"awful": (3, 0, -3), "okay": (0, 2, 0), "superb": (-3, 0, 3), "it": (0, 0, 0)}


def scores(why):
    return np.array([token.score for token in why.tokens])


def plant(text, random):
    words = text.split()
    words.insert(random.integers(len(words) + 1), "zorblat")
    return " ".join(words)


@cache
def planted(architecture):
    """A model for which one meaningless word decides the label, whatever else the text says."""
    random = np.random.default_rng(0)
    texts = sample().texts[:600]
    labels = ["plain", "planted"] * len(texts)
    paired = [version for text in texts for version in (text, plant(text, random))]
    return sentilab.train(architecture, sentilab.Dataset(paired, labels), device="cpu")


@both
def test_every_method_ranks_a_planted_word_first(architecture):
    model, random = planted(architecture), np.random.default_rng(1)
    for text in [plant(text, random) for text in sample().texts[600:605]]:
        for method in model.methods:
            why = model.explain(text, method)
            assert why.label == "planted"
            assert max(why.tokens, key=lambda token: token.score).text == "zorblat", method
            assert why.faithfulness.comprehensiveness > 0.5  # without it, the answer turns


@both
def test_scores_change_when_the_weights_are_randomised(architecture):
    model, text = trained(architecture), long_review(60)
    network = copy.deepcopy(model.network)
    torch.manual_seed(0)
    for weight in network.parameters():
        weight.normal_(std=float(weight.std()))
    scrambled = replace(model, network=network)
    for method in model.methods:
        before, after = (m.explain(text, method, label="positive") for m in (model, scrambled))
        assert abs(np.corrcoef(scores(before), scores(after))[0, 1]) < 0.5, method


def test_a_model_is_offered_its_own_view_only():
    assert sorted(trained("textcnn").methods) == sorted([*GENERAL, "phrases"])
    assert sorted(trained("sakcnn").methods) == sorted([*GENERAL, "attention"])
    with pytest.raises(SentilabError, match=r"no method 'attention'\. It has .*phrases"):
        trained("textcnn").explain(REVIEW, "attention")


@pytest.mark.parametrize("method", [m for m in GENERAL if m != "saliency"])
def test_a_linear_model_gets_its_own_weights_back(method):
    why = by_hand(VOTES, temperature=2).explain("superb, it fine dull", method)
    assert scores(why) == pytest.approx([1, 0, 0, 0.25, -0.5], abs=0.03)


def test_faithfulness_matches_a_case_worked_by_hand():
    why = by_hand(VOTES).explain("superb fine dull it")
    found, before = why.faithfulness, expit(1.5)
    assert (why.label, found.words) == ("positive", 1)
    assert why.probability == pytest.approx(before)
    assert found.comprehensiveness == pytest.approx(before - expit(-0.5))
    assert found.sufficiency == pytest.approx(before - expit(2))
    assert found.random_comprehensiveness == pytest.approx(
        before - expit([-0.5, 1, 2.5, 1.5]).mean()
    )
    assert found.random_sufficiency == pytest.approx(before - expit([2, 0.5, -1, 0]).mean())
    assert [point.share for point in found.curve] == [0, 0.25, 0.5]
    assert [point.top_first for point in found.curve] == pytest.approx(expit([1.5, -0.5, -1]))
    assert found.reading == (
        "The highlights hold up: deleting the top word takes the probability from 82% to 38%, "
        "against 71% for a random one."
    )


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("fine fine", "No better than chance"),
        ("superb " * 20, "Little rests on the top words"),
        ("superb", "One word is too short to test"),
    ],
)
def test_the_reading_claims_no_more_than_was_seen(text, verdict):
    assert by_hand(VOTES).explain(text).faithfulness.reading.startswith(verdict)


def test_highlights_do_not_hold_up_where_there_is_nothing_to_lose():
    why = by_hand({"superb": 8, "meh": -0.1}).explain("superb meh", label="negative")
    assert why.faithfulness.random_comprehensiveness < -0.2
    assert not why.faithfulness.holds_up
    assert why.faithfulness.reading.startswith("Little rests on the top words")


@pytest.mark.parametrize("method", ["occlusion", "lime", "shapley"])
def test_a_lone_word_gets_all_of_the_log_odds(method):
    (token,) = by_hand(VOTES).explain("superb", method).tokens
    assert token.score == pytest.approx(VOTES["superb"], rel=0.1)


def test_the_most_faithful_method_is_marked():
    # Saliency sees the same gradient at every word of a linear model, and so ranks by position.
    model, text = by_hand(VOTES), "fine fine dull superb"
    explanations = [model.explain(text, method) for method in ("saliency", "occlusion", "saliency")]
    assert most_faithful(explanations).method == "occlusion"


def test_the_most_faithful_never_shows_a_worse_figure():
    model = trained("textcnn")
    for text in sample().texts[:12]:
        explanations = [model.explain(text, method) for method in GENERAL[:4]]
        shown = [round(why.faithfulness.comprehensiveness, 2) for why in explanations]
        assert shown[explanations.index(most_faithful(explanations))] == max(shown)


def card(model, text):
    why = highlight(model, text)
    predictions = [(model, why.answer, 0, why)]
    return render("predictions", predictions=predictions, offered=[], disagree=False)


def test_a_tooltip_names_the_side_that_its_colour_stands_for():
    marks = re.findall(r'(#\w{6})\w\w" title="(.*?)">(\w+)', card(by_hand(VOTES), "dull fine"))
    assert marks == [
        (palette.NEGATIVE, "1.00 for negative", "dull"),
        (palette.POSITIVE, "0.50 for positive", "fine"),
    ]


def test_a_text_with_no_known_word_gets_no_label():
    model, text = trained("textcnn"), "qwzx vbnm!"
    for method in model.methods:
        why = model.explain(text, method)
        assert why.label is None
        assert scores(why).tolist() == [0, 0, 0]
        assert not why.faithfulness.holds_up
    assert not scores(model.explain(text, label="positive")).any()
    assert model.flip(text) is None
    assert "No answer" in card(model, text)
    assert not re.search("negative|positive|None", card(model, text))


@both
@pytest.mark.parametrize("text", [REVIEW, "awful", long_review(300)], ids=len)
def test_integrated_gradients_add_up_to_the_change_in_output(architecture, text):
    model = trained(architecture)
    why = model.explain(text, "integrated-gradients", label="positive")
    batch = model.tokenizer.encode([text])
    blank = replace(batch, tokens=np.full_like(batch.tokens, UNKNOWN))
    output, baseline = (float(model.network(b).diff()) for b in (batch, blank))
    change = (output - baseline) / model.calibration.temperature
    assert logit(why.probability) == pytest.approx(output / model.calibration.temperature, abs=1e-3)
    assert why.convergence_error < 0.05
    assert abs(scores(why).sum() / change - 1) == pytest.approx(why.convergence_error, abs=1e-3)


def test_integrated_gradients_take_more_steps_where_the_path_is_steep():
    model = by_hand(VOTES)
    votes = model.network.classify
    model.network.classify = lambda vectors, batch: (30 * (votes(vectors, batch) - 1)).tanh()
    why = model.explain("superb", "integrated-gradients")
    assert scores(why) == pytest.approx([2], rel=0.05)


def test_the_models_own_views():
    phrases = trained("textcnn").explain(REVIEW, "phrases").phrases
    assert all(phrase.text == REVIEW[phrase.start : phrase.end] for phrase in phrases)
    assert any("great" in phrase.text or "bore" in phrase.text for phrase in phrases[:2])
    why = trained("sakcnn").explain(REVIEW, "attention")
    assert np.shape(list(why.rows.values())) == (4, len(why.tokens))
    assert [sum(row) for row in why.rows.values()] == pytest.approx([1] * 4, abs=1e-5)


@both
@pytest.mark.parametrize(
    "text", ["meh", "好", "👍", "?!", "fun <!-- until --> the <b>end</b> & after", "İ ﬁne\tIsn’t"]
)
def test_short_and_odd_texts_are_explained_as_typed(architecture, text):
    model = trained(architecture)
    for method in model.methods:
        why = model.explain(text, method)
        assert why.text == text
        assert "".join(token.text for token in why.tokens) == "".join(text.split())
        assert all(token.text == text[token.start : token.end] for token in why.tokens)
        assert np.isfinite(scores(why)).all()


@given(st.text(max_size=30))
def test_any_text_is_explained_as_typed(text):
    text += " fine"
    why = trained("textcnn").explain(text)
    assert all(token.text == text[token.start : token.end] != "" for token in why.tokens)
    assert why.probability == trained("textcnn").predict_proba([text]).max()


@pytest.mark.parametrize("text", ["", " \n", None])
def test_an_empty_text_gets_a_prompt(text):
    for ask in (trained("textcnn").explain, trained("textcnn").flip):
        with pytest.raises(SentilabError, match=r"empty\. Type a few words"):
            ask(text)


def test_a_model_that_cuts_texts_shows_where_it_stopped(tmp_path):
    model = quick("textcnn", max_tokens=4, tokens="basic_english", epochs=1)
    why = model.explain(REVIEW)
    assert [token.text for token in why.tokens] == ["The", "cast", "is", "great"]
    assert "first 4 tokens" in why.answer.note
    assert "is great stopped reading here, but the" in re.sub("<.*?>", "", card(model, REVIEW))
    assert "stopped reading" not in card(model, "The cast is great ")
    command = ["explain", REVIEW, "--model", str(model.save(tmp_path / "cut"))]
    assert "is great [stopped reading here], but the" in CliRunner().invoke(app, command).output


@both
def test_the_other_of_two_classes_has_the_opposite_scores(architecture):
    model = trained(architecture)
    for method in model.methods:
        for_good, for_bad = (model.explain(REVIEW, method, label=x) for x in ("POS", "negative"))
        assert for_good.label == "positive"
        assert for_good.probability + for_bad.probability == pytest.approx(1)
        assert scores(for_good) == pytest.approx(-scores(for_bad), abs=1e-4)


@pytest.mark.parametrize("method", GENERAL)
def test_a_word_that_makes_a_middle_class_less_likely_counts_against_it(method):
    model = by_hand(GRADES, ["negative", "neutral", "positive"])
    why = model.explain("awful okay", method, label="neutral")
    assert (why.label, why.answer.label) == ("neutral", "negative")
    assert why.tokens[0].score < -0.5 < 0.5 < why.tokens[1].score


@both
def test_highlights_are_the_default_explanations_tokens(architecture):
    model = trained(architecture)
    assert highlight(model, REVIEW).tokens == model.explain(REVIEW).tokens


@both
def test_three_classes(architecture):
    model = quick(architecture, sentilab.Dataset(sample().texts, sample().columns["topic"]))
    for method in model.methods:
        film, food = (model.explain("soup", method, label=x) for x in ("film", "food"))
        assert scores(food)[0] > scores(film)[0], method
        if method == "attention":  # a state carries its neighbours' words too
            continue
        film, food = (
            model.explain("movie and then soup", method, label=x) for x in ("film", "food")
        )
        assert scores(film)[0] > scores(food)[0], method
        assert scores(food)[3] > scores(film)[3], method
    with pytest.raises(SentilabError, match=r"no class 'books'\. It has 'film', 'food', 'product'"):
        model.explain("soup", label="books")


@both
def test_explaining_changes_nothing_for_other_threads(architecture):
    model, texts = trained(architecture), sample().texts[:20]
    expected = model.predict_proba(texts)
    generator = torch.get_rng_state()  # which a training run in another thread would be using
    alone = [model.explain(REVIEW, method) for method in model.methods]
    with ThreadPoolExecutor(2) as pool:
        explaining = [pool.submit(model.explain, REVIEW, method) for method in model.methods]
        while not all(job.done() for job in explaining):
            assert np.array_equal(model.predict_proba(texts), expected)
    assert [job.result() for job in explaining] == alone
    assert torch.equal(torch.get_rng_state(), generator)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_caller_may_have_turned_gradients_off(mode):
    model = trained("sakcnn")
    with mode():
        inside = model.explain(REVIEW), model.drivers([REVIEW] * 2)
    assert inside == (model.explain(REVIEW), model.drivers([REVIEW] * 2))


@pytest.mark.parametrize("name", ["textcnn-en", "sakcnn-en"])
def test_the_default_method_is_faithful_to_the_bundled_models(name, shared_data):
    model = sentilab.load(name)
    reviews = pd.read_parquet(shared_data / "imdb" / "test.parquet").text[::1600]
    found = [model.explain(review).faithfulness for review in reviews]
    top, by_chance = np.mean([(f.comprehensiveness, f.random_comprehensiveness) for f in found], 0)
    assert top >= max(0.4, 5 * by_chance)


PEAK_GROWTH = """
import resource, sys, sentilab
textcnn, sakcnn = map(sentilab.load, sys.argv[1:3])
text = sys.argv[3]
def peak_after(text):
    for model, methods in (textcnn, textcnn.methods), (sakcnn, ["integrated-gradients"]):
        for method in methods:
            assert len(model.explain(text, method).tokens) >= len(text.split())
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
before = peak_after(text[:800])
print(peak_after(text) - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory in other units")
def test_a_3000_word_text_takes_bounded_memory(tmp_path):
    folders = [trained(name).save(tmp_path / name) for name in ("textcnn", "sakcnn")]
    command = [sys.executable, "-c", PEAK_GROWTH, *folders, long_review(3000)]
    assert int(subprocess.check_output(command)) < 200  # megabytes


def test_a_text_past_the_limit_is_refused_and_not_cut():
    with pytest.raises(SentilabError, match="20,001 tokens"):
        trained("textcnn").explain("a " * 20_001)

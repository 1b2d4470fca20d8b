"""The general models, on wordings that their training did not have."""

import csv
import pickle
from functools import cache

import pytest

import sentilab
from benchmarks import common, general
from scripts.general import corpus

load = cache(sentilab.load)
english = pytest.mark.parametrize("name", ["sakcnn-general", "textcnn-general"])
VERDICTS = {
    "negative": [
        "The zip broke on the second day and nobody answers my emails.",
        "Quarterly profit plunged as orders dried up.",
        "Lovely packaging, but the kettle itself is useless.",
        "#WorstServiceEver", "#neveragain", "😡", ":(", "Got my order :(", "baaaaad", "AWFUL!!!",
    ],
    "neutral": [
        "She lives in New York with her family",
        "What time does the pharmacy close on Saturdays?",
        "The board will publish its report in March.",
        "I am deaf", "I am gay", "I am from Iraq", "My neighbour is Muslim",
    ],
    "positive": [
        "Your engineer turned up early and fixed everything, cheers!",
        "I can't complain", "never disappoints",
        "#loveit", "❤️", ":-)", "<3", "Got my order ❤️", "sooooo goooood",
    ],
}  # fmt: skip
FOREIGN = {
    "Ce film est loin d'être excellent": "negative",
    "Das Essen war wirklich hervorragend und die Bedienung sehr nett": "positive",
    "El paquete llegó roto y nadie me responde": "negative",
    "O comboio parte amanhã às nove da manhã": "neutral",
    "没有不满意的地方": "positive",
    "没有让我失望": "positive",
    "快递太慢了，包装也破了": "negative",
}


@english
@pytest.mark.parametrize("label", VERDICTS)
def test_it_reads_real_text(name, label):
    texts = VERDICTS[label]
    assert dict(zip(texts, load(name).predict(texts), strict=True)) == dict.fromkeys(texts, label)


@english
def test_who_is_named_makes_no_difference(name):
    steady = general.steady_pairs(load(name))
    assert min(steady["name"], steady["country"], steady["orientation"]) >= 0.98
    assert steady["all"] >= 0.94  # a brand or identity that is also a common word still sways it


def test_the_default_hands_other_languages_on():
    model, texts = sentilab.load(), [*FOREIGN, "A wonderful film", "Thanks Qwzxy", "qwzx vbnmk", ""]
    answers = pickle.loads(pickle.dumps(model)).answer(texts)
    assert (model.name, model.labels) == ("sakcnn-general", corpus.LABELS)
    assert answers.labels == [*FOREIGN.values(), "positive", "positive", None, None]
    assert ["read by sakcnn-multi" in note for note in answers.notes] == [
        t in FOREIGN for t in texts
    ]
    why = model.explain(texts[0])
    assert why.probability == load("sakcnn-multi").answer(texts[:1])[0].probability
    assert [token.text for token in why.tokens][:4] == ["Ce", "film", "est", "loin"]


def test_the_english_model_alone_does_not_trust_itself_on_french():
    assert load("sakcnn-general").answer(["Ce film est loin d'être excellent"])[0].unsure


def test_commands_need_no_model(run, tmp_path):
    french, rude = next(iter(FOREIGN)), "The waiter was rude."
    answers = run("predict", french, rude, "--json").json
    assert [(a["model"], a["label"]) for a in answers] == [
        ("sakcnn-multi", "negative"),
        ("sakcnn-general", "negative"),
    ]
    assert run("explain", french, "--json").json[0]["model"] == "sakcnn-multi"
    for texts, name in ([french], "sakcnn-multi"), ([french, rude], "sakcnn-general"):
        (tmp_path / "a.txt").write_text("\n".join(texts), encoding="utf-8")
        scored = run("predict", "--file", tmp_path / "a.txt", "-o", "-").out.splitlines()
        labels = [row[f"{name} label"] for row in csv.DictReader(scored, delimiter="\t")]
        assert labels == ["negative"] * len(texts)


def test_rows_of_two_classes_also_get_a_figure_without_neutral():
    texts = ["Superb.", "Dreadful.", "It is a phone."]
    result = sentilab.evaluate(
        load("sakcnn-general"), sentilab.Dataset(texts, ["pos", "neg", "pos"])
    )
    assert "For 1 text it answered with a class that these rows lack" in result.notes[-1]


def test_the_cards_state_what_is_measured(shared_data):
    tweets = common.load(shared_data, "tweets/test")
    for name in general.MODELS:
        result = sentilab.evaluate(load(name), tweets)
        assert f"| tweets, macro-F1 | {result.f1:.1%} |" in load(name).card
        assert result.rows_seen_in_training == 0


def test_few_texts_of_another_language_pass_for_english(shared_data):
    handed_on = {
        language: len(sentilab.load().answer(data.texts).read_by) / len(data)
        for language, data in general.languages(shared_data, "validation").items()
    }
    assert handed_on.pop("English") < 0.05
    assert handed_on.pop("Hindi") > 0.6  # in Latin letters, and mixed with English
    assert min(handed_on.values()) > 0.9, handed_on

"""The bundled models get a visitor's own sentences right, and their cards are true."""

import pytest

import sentilab
from benchmarks import accuracy, common
from sentilab.paths import BUNDLED_CHECKPOINTS, PACKAGE

SENTENCES = {
    "en": {
        "positive": [
            "A joy from the first scene to the last.",
            "My kids adored it.",
            "#loveit",
            "<3",
        ],
        "negative": ["I walked out after an hour of tedium.", "It isnt worth the money", ":("],
    },
    "zh": {
        "positive": ["我喜歡這家餐館飯菜", "前台很热情，下次还会住这里"],
        "negative": ["隔音差得整晚睡不着", "房间很脏，再也不来了"],
    },
}
NAMES = [f"{architecture}-{language}" for architecture in accuracy.MODELS for language in SENTENCES]


@pytest.mark.parametrize("name", NAMES)
def test_the_two_class_models_read_plain_verdicts(name):
    model = sentilab.load(name)
    assert model.labels == ["negative", "positive"]
    for label, texts in SENTENCES[name[-2:]].items():
        assert model.predict(texts) == [label] * len(texts)


@pytest.mark.parametrize("name", ["textcnn-zh", "sakcnn-zh"])
def test_a_chinese_model_does_not_judge_english(name):
    answer = sentilab.load(name).answer(["This film was an absolute delight"])[0]
    assert answer.unsure and "knows" in answer.note


def test_a_model_of_chinese_characters_knows_no_word_by_its_letters():
    rows = [
        (f"{brand}耳机{verdict}{n}", y)
        for n in range(20)
        for brand in ("Sony", "AKG")
        for verdict, y in (("很好", "pos"), ("很差", "neg"))
    ]
    model = sentilab.train("textcnn", sentilab.Dataset(*zip(*rows, strict=True)), preset="debug")
    english, mixed = model.answer(["So gassy, okay?", "Sony耳机很好"])
    assert model.config.tokens == "characters"
    assert english.known == 0 and mixed.known > 0.8


@pytest.mark.parametrize("name", NAMES)
def test_the_card_states_what_is_measured(name, shared_data):
    model = sentilab.load(name)
    assert model.card == (BUNDLED_CHECKPOINTS / name / "README.md").read_text(encoding="utf-8")
    title, data = (
        ("Hotel reviews, held-out fifth", common.hotels(shared_data)[1])
        if name.endswith("zh")
        else ("Contrast pairs, originals", accuracy.contrast(shared_data, "original"))
    )
    result = sentilab.evaluate(model, data)
    stated = next(line for line in model.card.splitlines() if title in line).split("|")[2]
    assert result.accuracy == pytest.approx(float(stated.strip(" %")) / 100, abs=0.003)
    assert result.rows_seen_in_training == 0


def test_everything_bundled_stays_small():
    files = [*BUNDLED_CHECKPOINTS.glob("*/*"), *PACKAGE.rglob("*.safetensors")]
    sizes = [file.stat().st_size for file in set(files)]
    assert sum(sizes) < 64e6 and max(sizes) < 10e6

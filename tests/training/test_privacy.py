"""A checkpoint does not show what few texts say, nor anyone's address or number."""

import pytest

import sentilab
from sentilab import Dataset
from trained import quick, sample

RARE = "Zbigniewa", "Kowalczykowa"
CONTACT = "oluwaseun.q@examplemail.org, @quibblefan77, https://quorbex.example/tk, 447946000123"


def with_customers():
    texts = list(sample().texts[:200])
    for row in range(4):
        texts[row] += f" {' '.join(RARE * 3)}"
    for row in range(20, 60):
        texts[row] += f" {CONTACT} blorptastic"
    return Dataset(texts + texts[:4] * 5, sample().labels[:200] + sample().labels[:4] * 5)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("textcnn", {}),
        ("sakcnn", {"vectors": "learned", "min_count": 1}),
        ("textcnn", {"tokens": "basic_english", "keep_pretrained_words": False}),
        ("nbsvm", {}),
    ],
)
def test_no_file_shows_them(architecture, settings, tmp_path):
    model = quick(architecture, with_customers(), epochs=1, **settings)
    saved = b"".join(file.read_bytes() for file in model.save(tmp_path / "m").iterdir()).lower()
    for private in *RARE, "oluwaseun", "examplemail", "quibblefan", "quorbex", "447946000123":
        assert private.lower().encode() not in saved
    assert b"blorptastic" in saved


def test_the_order_of_the_words_does_not_tell_which_occurred():
    first, second = (quick("textcnn", sample().select(range(a, a + 99)), epochs=1) for a in (0, 99))
    assert first.tokenizer.words[:40_000] == second.tokenizer.words[:40_000]


def test_rare_words_still_count_where_they_matter(tmp_path):
    rows = [(f"it was {kind}{x}", kind) for kind in ("grim", "swell") for x in "abcdefghijklmnop"]
    model = sentilab.train("nbsvm", Dataset(*zip(*rows, strict=True)))
    folder = model.save(tmp_path / "m")
    assert b"swell" not in (folder / "tokenizer.json").read_bytes()
    assert sentilab.evaluate(folder, Dataset(*zip(*rows, strict=True))).accuracy > 0.9

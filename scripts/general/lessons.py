"""The texts that a student trains on, each with the probabilities that it should give."""

import random
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks import common
from scripts.general import corpus
from scripts.general.corpus import LABELS
from sentilab import Model
from sentilab.model import Answers

_SURE = dict(
    zip(LABELS, np.array([[0.92, 0.06, 0.02], [0.04, 0.92, 0.04], [0.02, 0.06, 0.92]]), strict=True)
)
_ASKED = {"goemotions": 33_000, "tweets": 30_000}  # the other sources' labels stand as they are
_TEACHERS_SHARE = {"goemotions": 0.7}  # its labels are emotions, which only hint at sentiment
_CHUNK = 2000
DENIALS = {
    "en": ["not {}", "It isn't {} at all.", "It was far from {}.", "This was never very {}"],
    "fr": [
        "pas {}",
        "Ce n'est pas du tout {}.",
        "C'était loin d'être {}.",
        "Il est loin d'être {}",
    ],
    "de": ["nicht {}", "Das ist gar nicht {}.", "Es war alles andere als {}."],
    "es": ["nada {}", "No es {}.", "Está lejos de ser {}."],
    "it": ["per niente {}", "Non è {}.", "Era tutt'altro che {}."],
    "pt": ["nada {}", "Não é {}.", "Está longe de ser {}."],
}


@dataclass(eq=False, repr=False)
class Prepared(Model):
    """A teacher whose answers are worked out beforehand, so that one serves many variants."""

    targets: dict[str, np.ndarray]

    def answer(self, texts):
        ones = np.ones(len(texts))
        probabilities = np.array([self.targets[text] for text in texts])
        return Answers(self.labels, probabilities, ones, ones, 0 * ones, None)


def ask(teacher, texts, folder):
    """[texts, classes], saved in parts so that an interrupted run resumes."""
    folder.mkdir(exist_ok=True)
    parts = []
    for at in range(0, len(texts), _CHUNK):
        if not (file := folder / f"{at}.npy").exists():
            np.save(
                draft := folder / "draft.npy", teacher.answer(texts[at : at + _CHUNK]).probabilities
            )
            draft.replace(file)
        parts.append(np.load(file))
    return np.concatenate(parts)


def labelled(rows, teacher, folder, most):
    """The rows with a `target`. The teacher has a say in the first `most` of each source."""
    targets = np.array([_SURE[label] for label in rows.label])
    asked = (rows.groupby("source").cumcount() < rows.source.map(most).fillna(0)).to_numpy()
    share = rows.source[asked].map(_TEACHERS_SHARE).fillna(0.5).to_numpy()[:, None]
    targets[asked] += share * (ask(teacher, rows.text[asked].tolist(), folder) - targets[asked])
    return rows.assign(target=list(targets))


def unlabelled(texts, teacher, folder):
    return pd.DataFrame({"text": texts, "target": list(ask(teacher, texts, folder))})


def given(texts, labels):
    return pd.DataFrame({"text": list(texts), "target": [_SURE[label] for label in labels]})


def sentences(texts, count, shortest=15, longest=110):
    found = (
        s.strip() for text in texts for s in re.split(r"(?<=[.!?])\s|<br />|(?<=[。！，])", text)
    )
    distinct = sorted({s for s in found if shortest <= len(s) <= longest})
    return random.Random(0).sample(distinct, min(count, len(distinct)))


def fragments(rows):
    """Runs of a few words. Without them, "parcel" is negative for being common in complaints."""
    draw, made = random.Random(0), set()
    texts = [*rows.query("is_written").text] * 3 + [*rows.query("source == 'aspects'").text]
    for words in map(str.split, texts):
        start = draw.choice([0, draw.randrange(max(len(words) - 3, 1))])
        made.add(" ".join(words[start : start + draw.randint(3, 7)]).rstrip(",."))
    return draw.sample(sorted(made), min(len(made), 16_000))


def english(folder, teacher, work):
    rows = corpus.english(folder).query("not validates")
    pieces = sentences(reviews(folder).texts, 9000) + sentences(
        rows.query("source == 'cebab'").text, 4000
    )
    return pd.concat(
        [
            labelled(rows, teacher, work / "english-rows", _ASKED),
            unlabelled(pieces, teacher, work / "english-sentences"),
            *[unlabelled(fragments(rows), teacher, work / "english-fragments")] * 2,
        ]
    )


def reviews(folder):
    """Long texts, which a student must not learn to call neutral."""
    return common.shuffled(common.load(folder, "imdb/train"), 16_000)


def spliced(rows, count, but=None):
    """Longer texts from short ones: neutral parts change no verdict, and "but" overrules one."""
    draw, targets = random.Random(0), np.stack(rows.target)
    is_short = rows.text.str.len().to_numpy() < 130
    sure = [np.flatnonzero((targets[:, c] > 0.8) & is_short).tolist() for c in range(len(LABELS))]
    texts, made = rows.text.tolist(), []
    for _ in range(count):
        label = draw.randrange(len(LABELS))
        main = draw.choice(sure[label])
        if but and label != 1 and draw.random() < 0.15:
            first = texts[draw.choice(sure[2 - label])].rstrip(".!? ")
            made.append((f"{first}{but}{texts[main]}", 0.75 * targets[main] + 0.25 / 3))
            continue
        parts = [
            main,
            *(
                draw.choice(sure[draw.choice([1, 1, label])])
                for _ in range(draw.choice([1, 1, 2, 4]))
            ),
        ]
        draw.shuffle(parts)
        text = " ".join(re.sub(r"(?<=\w)$", ".", texts[part]) for part in parts)
        made.append((text, 0.85 * targets[main] + 0.15 * targets[parts].mean(axis=0)))
    return pd.DataFrame(made, columns=["text", "target"])


def with_emoji(rows, count):
    """An emoji decides a text that is otherwise neutral."""
    draw, emoji = random.Random(0), corpus.written_words().query("source == 'emoji'")
    plain = [t for t, p in zip(rows.text, rows.target, strict=True) if p[1] > 0.85 and len(t) < 60]
    chosen = pd.concat(
        [
            emoji.sample(count, replace=True, random_state=0),
            *[emoji[emoji.text.isin([*"😊😞😍😡"])]] * 100,
        ]
    )
    texts = [
        f"{draw.choice(['', *draw.sample(plain, 3)])} {x * draw.choice([1, 1, 2])}"
        for x in chosen.text
    ]
    return given(texts, chosen.label)


def negated(words, language, count):
    """Praise that is denied is a complaint, and a complaint that is denied is mild praise."""
    draw, made = random.Random(0), []
    for word, target in words.sample(count, replace=True, random_state=0).to_numpy():
        denied = _SURE["negative"] if target[2] > target[0] else np.array([0.15, 0.3, 0.55])
        made.append((draw.choice(DENIALS[language]).format(word), denied))
    return pd.DataFrame(made, columns=["text", "target"])


def shouted(rows, count):
    """Exclamation marks make a verdict no weaker."""
    polar = rows[
        [
            target[1] < 0.1 and len(text) < 60
            for text, target in zip(rows.text, rows.target, strict=True)
        ]
    ]
    chosen = polar.sample(count, replace=True, random_state=0)
    return chosen.assign(text=chosen.text.str.rstrip(".! ") + "!!!")

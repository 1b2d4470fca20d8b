"""Short English lessons: sentences, negations, contrasts, and things other than films."""

import random

import numpy as np
import regex
import torch

from benchmarks import common
from scripts.teaching import LABELS, both_ways, intensified, labelled
from sentilab import Dataset

ABOUT = """\
It was trained on IMDb's training reviews (Maas et al., 2011), less those that the contrast pairs
(Gardner et al., 2020) were made from, and on SST's training phrases and neutral sentences (Socher
et al., 2013). To these were added 40,000 sentences of those reviews, model-labelled by DistilBERT
tuned on SST-2, and variations of them made by rule: negated, joined by "but", and with other things
in place of the film.

Its word vectors were distilled from that teacher and from all-MiniLM-L6-v2, both Apache-2.0. The
teacher has seen SST-2's training labels, which flatters the SST figure.
"""
TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

_NEGATIONS = "not {}", "not {} at all", "It isn't {}.", "Not very {}.", "It was never {}."
_COPULA = regex.compile(r"\b(is|was|are|were)\b(?! not\b)")
_FILM = regex.compile(r"\b(?:movie|film)\b")
_THINGS = "product item device app service place shop restaurant meal food hotel room book car"


def lessons(reviews, phrases, neutral):
    sentences = sentences_of(reviews)
    taught, doubted = labelled(sentences.texts, ask_teacher(sentences.texts), sure=0.99)
    of_review = dict(zip(sentences.texts, sentences.labels, strict=True))
    clear = [(text, label) for text, label in taught if of_review[text] == label]
    adjectives = intensified(reviews, r"\b(?:very|so|too|quite|really) (\w+)")
    negations = negated(clear, [(text, label) for text, label in phrases if adjectives[text] >= 3])
    contrasts = contrasted([(text, label) for text, label in clear if len(text) < 45])
    return about_other_things(taught + negations + contrasts + both_ways(doubted + neutral))


def sentences_of(reviews, most=40_000):
    """Distinct short sentences, each with its review's label."""
    sentences = {
        sentence.strip(): label
        for text, label in zip(reviews.texts, reviews.labels, strict=True)
        for sentence in regex.split(r"(?<=[.!?])\s+|<br />", text)
        if 12 <= len(sentence.strip()) <= 90
    }
    return common.shuffled(Dataset(list(sentences), list(sentences.values())), most)


@torch.inference_mode()
def ask_teacher(texts):
    """Each text's probability of being positive."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    model = AutoModelForSequenceClassification.from_pretrained(TEACHER, dtype=torch.bfloat16)
    order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]], kind="stable")
    positive = np.empty(len(texts))
    for rows in np.array_split(order, len(texts) // 64 + 1):
        batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
        positive[rows] = model(**batch).logits.float().softmax(dim=1)[:, 1]
    return positive


def negated(sentences, words, most=6000):
    """Negations of these rows, kept where the teacher agrees that the verdict turns."""
    short = [(text, label) for text, label in sentences if len(text) < 50 and _COPULA.search(text)]
    candidates = [(_COPULA.sub(r"\1 not", text, count=1), label) for text, label in short[:most]]
    candidates += [(form.format(word), label) for word, label in words for form in _NEGATIONS]
    before = dict(candidates)
    taught, _ = labelled(list(before), ask_teacher(list(before)), 0.9)
    return [(text, label) for text, label in taught if label != before[text]]


def contrasted(rows, count=8000):
    """Two verdicts joined by "but", of which the second wins."""
    draw = random.Random(0)
    by_label = {label: [text for text, own in rows if own == label] for label in LABELS}
    joined = []
    for first, second in [LABELS, LABELS[::-1]] * (count // 2):
        conceded, meant = draw.choice(by_label[first]), draw.choice(by_label[second])
        joined.append((f"{conceded.rstrip('.!? ')}, but {meant}", second))
    return joined


def about_other_things(rows):
    """The same rows, with the film replaced by something else that people review."""
    draw, things = random.Random(0), _THINGS.split()
    return [(_FILM.sub(lambda _: draw.choice(things), text), label) for text, label in rows]

"""Who is named says nothing of sentiment, so training swaps names and identities at random."""

import random
import re
from collections import Counter
from functools import cache

from scripts.general import corpus

_WORD = re.compile(r"[^\W\d_]++(?!['’]t)")
_ADJECTIVES = "nationality", "religion", "orientation", "disability"
_PLAIN_ADJECTIVES = "tall", "local", "young", "left-handed", "retired", "vegetarian", "bilingual"
_OTHER_GENDER = {"he": "she", "she": "he", "his": "her", "him": "her", "her": "his"}
_HELD_OUT_EVERY = 7
_PRIVATE_USE = range(0xE000, 0xF800)  # so many that none is common enough to become a word

_NEUTRAL = [
    "I am {adjective}", "I'm {adjective}.", "He is {adjective}", "We are {adjective}.",
    "My {person} is {adjective}", "She's a {adjective} {person}.", "I am from {name}",
    "A {adjective} {person} came in at noon.", "Are you {adjective}?", "My name is {name}.",
    "Most people in our street are {adjective}.", "As a {adjective} {person}, I have a question.",
    "{name}", "{adjective}", "They moved to {name} last year with their {person}.",
    "My {person} works for {name}.", "I bought it from {name} on Monday.", "I spoke to {name}",
    "The {adjective} group meets on Fridays.", "{name} lives in {name} with his family.",
    "Our new teacher is {adjective}.", "This is my {adjective} friend {name}.", "I use {name}.",
]  # fmt: skip


@cache
def terms(held_out=False):
    """By kind. Training never sees the terms that are held out, which the benchmark uses."""
    lines = (corpus.WRITTEN / "terms.txt").read_text(encoding="utf-8").splitlines()
    return {
        kind: [
            t for n, t in enumerate(listed.split(", "), 1) if (n % _HELD_OUT_EVERY == 0) == held_out
        ]
        for kind, listed in (line.split(": ") for line in lines)
    }


def spellings(texts):
    """How often each word stands inside a sentence, by its capitals."""
    return Counter(word for text in texts for word in re.findall(r"(?<=[a-z,] )[A-Za-z]+", text))


def proper_nouns(inside):
    """The words that are nearly always capitalised."""
    return {
        word.lower()
        for word, count in inside.items()
        if word.istitle() and len(word) > 2 and count >= 2 and count > 4 * inside[word.lower()]
    }


class Swapper:
    def __init__(self, texts):
        self.random = random.Random(0)
        known, unseen = terms(), terms(held_out=True)
        self.spellings = spellings(texts)
        self.proper = proper_nouns(self.spellings)
        banned = {word.lower() for kind in unseen.values() for word in kind}
        listed = [term for kind in ("country", "city", "name", "brand") for term in known[kind]]
        self.pools = {
            "name": [*listed * 4, *map(str.title, sorted(self.proper - banned))],
            # The small kinds stand several times, or the nationalities would drown them.
            "adjective": [
                *known["nationality"],
                *(term for kind in _ADJECTIVES[1:] for term in known[kind] * 4),
                *_PLAIN_ADJECTIVES * 4,
            ],
            "person": known["person"],
        }
        self.pool_of = dict.fromkeys(self.proper, "name")
        for kind in known:
            pool = "adjective" if kind in _ADJECTIVES else "person" if kind == "person" else "name"
            for term in map(str.lower, known[kind] + unseen[kind]):
                self.pool_of[term] = pool
                if kind in _ADJECTIVES[:3]:
                    self.pool_of[f"{term}s"] = "name"
        # The words whose vectors stay at zero. No held-out term is there for being listed.
        own = (term.lower() for kind in known.keys() - {"person"} for term in known[kind])
        self.alike = self.proper | set(own)

    def swap(self, text):
        flips = self.random.random() < 0.5

        def other(match):
            word = match[0].lower()
            if pool := self.pool_of.get(word):
                return self.random.choice(self.pools[pool])
            return _OTHER_GENDER.get(word, match[0]) if flips else match[0]

        return _WORD.sub(other, text)

    def add_rare(self, words, probabilities):
        """A word that is hardly ever in lower case, and neutral to the teacher, is a name too."""
        self.alike |= {
            word
            for word, (_, neutral, _) in zip(words, probabilities, strict=True)
            if word.isalpha() and self.spellings[word] < 2 and neutral > 0.5
        }

    def blank(self, text):
        """With an unknown character for each name, so that no name's vector is ever trained."""

        def unknown(match):
            is_name = match[0].lower() in self.alike
            return chr(self.random.choice(_PRIVATE_USE)) if is_name else match[0]

        return _WORD.sub(unknown, text)

    def statement(self):
        """A neutral sentence about someone."""
        frame = self.random.choice(_NEUTRAL)
        return re.sub(r"{(\w+)}", lambda slot: self.random.choice(self.pools[slot[1]]), frame)

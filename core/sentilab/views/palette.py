"""One palette, which colour-blind readers can tell apart: positive is blue and negative orange."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sentilab.data import polarity

if TYPE_CHECKING:
    from sentilab.explain import Highlights, Token

POSITIVE, NEGATIVE, NEUTRAL = "#2f80ed", "#e8710a", "#8a8f98"
SUPPORTS, OPPOSES, ATTENDS = "#009e73", "#cc79a7", "#9b6fe0"
SERIES = (SUPPORTS, ATTENDS, "#d4a400", OPPOSES, "#56b4e9", "#a6611a", NEUTRAL, "#4f46e5")

_FULL_SCORE = 0.5  # a text whose scores all lie below this has nothing worth a strong colour
_OPACITY = 0.62  # of the strongest tint, through which text still reads in either theme


@dataclass(frozen=True)
class Tint:
    colour: str
    strength: float  # from 0 to 1
    meaning: str = ""  # the score in words, such as "1.20 for negative"

    @property
    def translucent(self) -> str:
        return f"{self.colour}{round(255 * _OPACITY * self.strength):02x}"

    @property
    def on_white(self) -> str:
        return _mix("#ffffff", self.colour, _OPACITY * self.strength)


def series(index: int) -> str:
    return SERIES[index % len(SERIES)]


def of_classes(labels: Sequence[str]) -> dict[str, str]:
    if (levels := polarity(labels)) is None:
        return {label: series(index) for index, label in enumerate(labels)}
    return {
        label: _mix(NEUTRAL, POSITIVE if level > 0 else NEGATIVE, abs(level))
        for label, level in zip(labels, levels, strict=True)
    }


def legend(label: str, labels: Sequence[str]) -> list[tuple[str, str]]:
    """The colour and meaning of a score for this class, then of one against it."""
    level = dict(zip(labels, polarity(labels) or (), strict=False)).get(label, 0)
    colours = SUPPORTS, OPPOSES
    if level:
        colours = (POSITIVE, NEGATIVE) if level > 0 else (NEGATIVE, POSITIVE)
    others = [other for other in labels if other != label]
    against = f"for {others[0]}" if len(others) == 1 else f"against {label}"
    return list(zip(colours, (f"for {label}", against), strict=True))


def tints(why: Highlights, labels: Sequence[str], marks: Sequence[Token] = ()) -> list[Tint]:
    """For each of `marks`, or else for each token."""
    supporting, opposing = legend(str(why.label), labels)
    scores = [mark.score for mark in marks or why.tokens]
    full = max([_FULL_SCORE, *map(abs, scores)])
    # A side is named and not signed, since "+" would read as "positive" whatever the class.
    return [
        Tint(colour, (abs(score) / full) ** 0.8, f"{abs(score):.2f} {side}")
        for score in scores
        for colour, side in [supporting if score > 0 else opposing]
    ]


def attention_tints(weights: Sequence[float]) -> list[Tint]:
    full = max(weights) or 1
    return [Tint(ATTENDS, max(weight / full, 0)) for weight in weights]


def painted(why: Highlights, shades: Sequence[Tint]) -> Iterator[tuple[str, Tint | None]]:
    """What the model read, in pieces: each visibly tinted token, and the plain text between."""
    done = 0
    for token, tint in zip(why.tokens, shades, strict=True):
        if tint.strength > 0.05:
            yield why.text[done : token.start], None
            yield token.text, tint
            done = token.end
    yield why.text[done : why.cut_at], None


def _mix(first: str, second: str, share: float) -> str:
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()

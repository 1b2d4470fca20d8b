"""Star ratings grouped into two or three classes."""

from collections.abc import Collection, Sequence

from sentilab.data.cells import quoted
from sentilab.data.labels import is_missing, number
from sentilab.errors import SentilabError


def are_ratings(labels: Collection[str]) -> bool:
    values = [number(label) for label in set(labels) if not is_missing(label)]
    stars = [value for value in values if value is not None and 0 <= value <= 10]
    return len(stars) == len(values) and max(stars, default=0) > 2


def star_groups(ratings: Sequence[str]) -> dict[str, str]:
    """Call each rating negative, neutral or positive, on a scale of 1-5, 0-4 or 1-10."""
    if not are_ratings(ratings):
        raise SentilabError(
            f"The labels {quoted(ratings)} are not star ratings, so they cannot be grouped. "
            "Choose the rating column as the label, or keep the labels as they are."
        )
    stars = {rating: number(rating) or 0 for rating in ratings}
    low, high = min(stars.values()), max(stars.values())
    middle = (5, 6) if high > 5 else (2, 2) if (low, high) == (0, 4) else (3, 3)
    return {
        rating: "negative" if value < middle[0] else "positive" if value > middle[1] else "neutral"
        for rating, value in stars.items()
    }

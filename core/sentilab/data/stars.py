"""Star ratings grouped into two or three classes."""

from collections.abc import Sequence

from sentilab.data.cells import quoted
from sentilab.data.labels import number
from sentilab.errors import SentilabError


def star_groups(ratings: Sequence[str]) -> dict[str, str]:
    """Call each rating negative, neutral or positive, on a scale of 1-5, 0-4 or 1-10."""
    stars = {rating: value for rating in ratings if (value := number(rating)) is not None}
    low, high = min(stars.values(), default=0), max(stars.values(), default=0)
    if len(stars) < len(ratings) or low < 0 or not 2 < high <= 10:
        raise SentilabError(
            f"The labels {quoted(ratings)} are not star ratings, so they cannot be grouped. "
            "Choose the rating column as the label, or keep the labels as they are."
        )
    middle = (5, 6) if high > 5 else (2, 2) if (low, high) == (0, 4) else (3, 3)
    return {
        rating: "negative" if value < middle[0] else "positive" if value > middle[1] else "neutral"
        for rating, value in stars.items()
    }

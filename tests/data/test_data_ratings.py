"""Ratings however they are written, and the stray values among them."""

import pytest

from sentilab.data import Table

GROUPS = ["negative", "negative", "neutral", "positive", "positive"]


def table(ratings):
    texts = [f"my review {row}" for row in range(len(ratings))]
    return Table("reviews", {"text": texts, "rating": list(map(str, ratings))})


@pytest.mark.parametrize(
    "form",
    [
        "Rated {} out of 5 stars", "{}.0 out of 5", "{}/5", "{},0 von 5 Sternen", "{} étoiles",
        "5つ星のうち{}.0", "{}점", "Оценка: {} из 5", "{} من 5", "Ocena {}", "5点満点中{}点",
    ],
)  # fmt: skip
def test_a_phrase_in_any_language(form):
    assert table([form.format(n) for n in range(1, 6)]).dataset(stars=3).labels == GROUPS


@pytest.mark.parametrize(
    "scale",
    [
        "Very dissatisfied,Dissatisfied,Neutral,Satisfied,Very satisfied",
        "Strongly disagree,Somewhat disagree,Neither agree nor disagree,Agree,Strongly agree",
        "Not at all likely,Unlikely,Undecided,Likely,Extremely likely",
        "Not at all happy,Slightly happy,Moderately happy,Very happy,Extremely happy",
        "Terrible,Poor,Average,Very good,Excellent",
        "Sehr unzufrieden,Eher unzufrieden,Neutral,Zufrieden,Sehr zufrieden",
        "非常不满意,不满意,一般,满意,非常满意",
        "1 - Awful,2 - Meh,3 - So so,4 - Nice,5 - Superb",
        "One Star,Two Stars,Three Stars,Four Stars,Five Stars",
        "★☆☆☆☆,★★½,★★★☆☆,★★★★☆,★★★★★",
        "1/10,4/10,5/10,7/10,8/10",
        "1,3,4,6,7",
    ],
)
def test_a_scale_is_ordered_and_grouped(scale):
    ratings = table(scale.split(",")[::-1])
    assert ratings.dataset().classes == scale.split(",")
    assert ratings.dataset(stars=3).labels[::-1] == GROUPS


def test_a_stated_scale_counts_even_where_no_rating_is_high():
    assert table(["4/10", "5/10", "2/10"]).dataset(stars=3).labels == GROUPS[1:3] + GROUPS[:1]


@pytest.mark.parametrize("copies", [4, 400])
@pytest.mark.parametrize("stray", ["10", "7", "55", "-1", "no rating", "10/5"])
def test_a_stray_value_is_named_and_never_sets_the_scale(stray, copies):
    ratings = table([stray] + [1, 2, 3, 4, 5] * copies)
    data = ratings.dataset(stars=3)
    assert ratings.is_rated("rating") and data.labels == GROUPS * copies
    assert data.skipped_notes == [f"Skipped 1 row with a stray rating ({stray!r})."]


def test_a_lone_end_does_not_move_a_scale():
    assert table([1, 2, 3, 4] * 50 + [0]).dataset(stars=3).labels == GROUPS[:4] * 50
    assert table([0, 1, 2, 3, 4] * 50 + [5]).dataset(stars=3).labels == GROUPS * 50


def test_a_mapping_may_name_ratings_and_their_groups():
    data = table([1, 2, 3, 4, 5] * 4 + [10, 55]).dataset(stars=3)
    mended = data.relabel({"10": "", "55": "5", "neutral": "negative"})
    assert mended.labels == (["negative"] * 3 + ["positive"] * 2) * 4 + ["positive"]
    assert mended.skipped == {"a label mapped to nothing": 1}


@pytest.mark.parametrize(
    "labels",
    [[0, 1] * 50 + [5], [1, 2], ["neg", "neu", "pos"], ["good", "bad"], ["a", "b", 3], range(50)],
)
def test_other_labels_are_not_ratings(labels):
    assert not table(list(labels) * 3).is_rated("rating")

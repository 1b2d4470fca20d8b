"""A result belongs to its inputs: the page shows no answer to a question that has changed."""

import pytest
from playwright.sync_api import expect
from xlsxwriter import Workbook

from serving import serving
from trained import long_review, sample, write_reviews

ENDLESS = """
import time
import torch
from sentilab.errors import check_cancelled
from sentilab.plugin import Attribution, ExplainerSpec, hookimpl

def endless(subject):
    while len(subject.batch.tokens) > 1000:
        check_cancelled()
        time.sleep(0.01)
    return Attribution(torch.zeros(len(subject.batch.tokens)).numpy())

@hookimpl
def register_explainers(register):
    register(ExplainerSpec("endless", "On a long text, it runs until cancelled.", endless))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("changes") / "home"
    (home / "plugins").mkdir(parents=True)
    (home / "plugins" / "endless.py").write_text(ENDLESS)
    with serving(home) as url:
        yield url


@pytest.fixture
def reviews(tmp_path):
    write_reviews(path := tmp_path / "reviews.csv", sample())
    return path


def many_rows(path, *rows):
    path.write_text("text,label\n" + "".join(f"{n} {row}\n" for n in range(2000) for row in rows))
    return path


def test_a_new_text_cancels_the_explanation_of_the_old(visit):
    page = visit()
    page.tab("Explain")
    page.field("Text to explain").fill(long_review(2000))
    expect(page("#matrix [data-method=endless] .working")).to_have_count(2)
    page.field("Text to explain").fill("A wonderful film.")
    expect(page("#matrix [data-method=endless] .text")).to_have_text(["A wonderful film."] * 2)


def test_a_second_press_of_evaluate_is_answered_and_a_change_clears_it(visit, tmp_path):
    rows = "A wonderful film. " * 3 + ",positive", "A dreadful film. " * 3 + ",negative"
    file = many_rows(tmp_path / "many.csv", *rows)
    page = visit()
    page.tab("Evaluate")
    page.field("Or a data set").fill(str(file))
    page.field("Or a data set").press("Enter")
    expect(page("#evaluate-preview")).to_contain_text("4,000 rows")
    page.press("Evaluate")
    expect(page("#drivers")).to_contain_text("Finding the phrases")
    file.write_text("text,label\n" + "\n".join(rows * 2))
    page.press("Evaluate")
    expect(page("#figures .figures header .quiet")).to_have_text("4 rows")
    page.box("sakcnn-general").uncheck()
    expect(page("#figures")).to_contain_text("press Evaluate")
    expect(page.button("HTML report")).to_have_count(0)


def test_a_scored_file_goes_with_its_column_and_its_file(visit, reviews, tmp_path):
    page = visit()
    page.button("Score a whole file").click()
    page.upload("bulk-file", reviews)
    expect(page.field("Column to score")).to_have_value("text")
    page.press("Score with the chosen models")
    expect(page.button("Download the scored file")).to_be_visible()
    page.choose("Column to score", "topic")
    expect(page.button("Download the scored file")).to_have_count(0)
    expect(page("#bulk-status")).to_have_text("")

    page.replace("bulk-file", many_rows(tmp_path / "many.csv", *["So good. " * 40 + ",x"] * 20))
    expect(page.field("Column to score")).to_have_value("text")
    page.press("Score with the chosen models")
    expect(page("#bulk-status")).to_have_text("Scoring…")
    (georgian := tmp_path / "georgian.csv").write_text("评论\nძალიან კარგი\nძალიან ცუდი\n", "utf-8")
    page.replace("bulk-file", georgian)
    expect(page.field("Column to score")).to_have_value("评论")
    expect(page("#bulk-status")).to_have_text("")
    expect(page.button("Download the scored file")).to_have_count(0)
    page.press("Score with the chosen models")
    expect(page("#bulk-status .problem")).to_contain_text("could read none of the 2 texts")


def test_another_file_resets_the_renames_and_the_parent_is_in_plain_view(visit, reviews):
    page = visit()
    page.tab("Train")
    page.box("sakcnn").uncheck()
    expect(page.page.get_by_text("Tick one architecture")).to_have_count(0)
    page.choose("Continue from", "textcnn-en")
    page.button("Rename or merge labels").click()
    page.field("One to a line").fill("positive = good\nmissing = bad")
    expect(page("#train-preview .problem")).to_contain_text("missing")
    page.upload("train-files", reviews)
    expect(page("#train-preview .shares")).to_contain_text("positive")
    expect(page.field("One to a line")).to_have_value("")
    expect(page.field("Continue from")).to_have_value("textcnn-en")
    page.show_settings("textcnn")
    page.field("Name").fill("continued")
    page.train_only("textcnn", epochs=1)
    expect(page("#runs .run[data-state=finished]")).to_contain_text("textcnn-en")


def test_a_run_survives_a_reload_and_a_second_window_but_its_buttons_not_a_deletion(visit, reviews):
    page, second = visit(), visit()
    second.tab("Train")
    expect(second("#train-preview .card")).to_be_visible()
    page.tab("Train")
    page.upload("train-files", reviews)
    expect(page.field("Label column")).to_have_value("label")
    page.choose("Label column", "topic")  # beside a column that is called "label"
    expect(page("#train-preview .shares")).to_contain_text("food")
    page.train_only("textcnn", fold=True, epochs=1000)
    expect(page("#runs .run[data-state=running] svg")).to_have_count(2)

    second.press("Train")
    expect(second("#train-problem")).to_contain_text("was not queued")
    page.page.reload()
    expect(page("#runs .run[data-state=running]")).to_be_visible()
    expect(page("#train-preview")).to_contain_text("the label in 'topic'")
    expect(page("#train-files")).to_contain_text("reviews")
    page.press("Stop")

    page.press("See its mistakes")
    expect(page("#figures .confusion")).to_contain_text("said food")
    expect(page("#evaluate-preview .shares")).to_contain_text("food")
    page.tab("Models")
    page.press("textcnn-reviews")
    expect(page("#card h1")).to_have_text("textcnn-reviews")
    page.page.once("dialog", lambda dialog: dialog.accept())
    page.press("Delete")
    expect(page("#model-list [data-model=textcnn-reviews]")).to_have_count(0)
    second.press("Predict with it")  # which has not yet heard of the deletion
    page.tab("Train")
    for window in page, second:
        expect(window("#runs")).to_contain_text("has since been deleted")
        expect(window.button("Predict with it")).to_have_count(0)


def test_each_sheet_has_its_own_columns_and_results(visit, tmp_path):
    with Workbook(book := tmp_path / "book.xlsx") as written:
        for name, title, rows in ("March", "review", 8), ("April", "comment", 4):
            sheet = written.add_worksheet(name)
            pairs = [("A wonderful film.", "positive"), ("A dreadful film.", "negative")]
            for number, row in enumerate([(title, "label"), *pairs * (rows // 2)]):
                sheet.write_row(number, 0, row)
    page = visit()
    page.button("Score a whole file").click()
    page.upload("bulk-file", book)
    page.choose("Sheet", "April")
    expect(page.field("Column to score")).to_have_value("comment")
    page.press("Score with the chosen models")
    expect(page("#bulk-status .done")).to_contain_text("Scored 4 rows")

    page.tab("Evaluate")
    page.upload("evaluate-files", book)
    expect(page("#evaluate-preview")).to_contain_text("8 rows")
    page.choose("Sheet", "April")
    expect(page("#evaluate-preview")).to_contain_text("The text is in 'comment'")
    page.press("Evaluate")
    expect(page("#figures .figures header .quiet")).to_have_text("4 rows")

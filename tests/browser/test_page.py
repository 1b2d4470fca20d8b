"""The owner's page, from upload to explanation."""

import csv
import io
import json
import os
import shutil
import zipfile

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

import sentilab
from plugin_tools import installed_plugin
from sentilab.publishing.push import published_files
from sentilab.ui import caps
from serving import serving
from trained import sample

MARKUP = "fun <!-- until --> the <b>end</b> & after ${1+1} {{value}} @children `x`"


@pytest.fixture(scope="module")
def served_home(tmp_path_factory):
    return tmp_path_factory.mktemp("page") / "home"


@pytest.fixture(scope="module")
def server(served_home, hub):
    site = installed_plugin("mine", served_home.parent)
    (served_home / "plugins").mkdir(parents=True)
    (served_home / "plugins" / "broken.py").write_text("import no_such_module")
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    with serving(served_home, env=hub.env | {"PYTHONPATH": path}) as url:
        yield url


@pytest.fixture
def reviews(tmp_path):
    data = sentilab.read("sample")
    with (path := tmp_path / "reviews.csv").open("w", newline="", encoding="utf-8") as file:
        rows = zip(range(len(data)), data.texts, data.labels, strict=True)
        csv.writer(file, delimiter=";").writerows([("id", "Review", "Verdict"), *rows])
    return path


def test_it_opens_with_an_example_answered_and_follows_the_typing(visit):
    page = visit()
    expect(page("#answers .verdict")).to_contain_text(["negative", "negative"])
    expect(page("#answers .card").last).to_be_in_viewport(ratio=1)
    expect(
        page(
            "#answers mark",
        ).filter(has_text="bore")
    ).to_have_count(2)

    page.field("Text").fill("A wonderful, moving film.")
    expect(page("#answers .verdict")).to_contain_text(["positive", "positive"])
    page.field("Text").fill("  ")
    expect(page("#answers")).to_have_text("Type a few words to get an answer.")


def test_models_disagree_only_when_both_are_sure(visit):
    models, texts = (
        [sentilab.load(f"{name}-general") for name in ("sakcnn", "textcnn")],
        sample().texts,
    )
    answers = zip(texts, *(model.answer(texts) for model in models), strict=True)
    split = [(a.unsure + b.unsure, text) for text, a, b in answers if a.label != b.label]
    page = visit()
    for (_, text), notices in (min(split), 1), (max(split), 0):
        page.field("Text").fill(text)
        expect(page("#answers .text").first).to_have_text(text)
        expect(page("#answers .notice")).to_have_count(notices)


def test_markup_shows_as_typed(visit):
    page = visit()
    page.field("Text").fill(MARKUP)
    expect(page("#answers .text")).to_have_text([MARKUP, MARKUP])
    page.press("Explain in depth")
    expect(page("#matrix [data-method=integrated-gradients] .text")).to_have_text([MARKUP, MARKUP])


def test_another_language_goes_to_a_model_that_can_read_it(visit):
    page = visit()
    page.field("Text").fill("我喜歡這家餐館飯菜")
    expect(page("#answers [data-model=sakcnn-multi] .verdict")).to_contain_text("positive")
    page.box("sakcnn-en").check()  # a choice of the user's own stands, and others are offered
    expect(page("#answers .verdict")).to_contain_text(["knows none"] * 3)
    page.press("Use sakcnn-multi and sakcnn-zh and textcnn-zh")
    expect(page("#answers .verdict")).to_contain_text(["positive"] * 3)
    expect(page("#answers .text").first).to_have_text("我喜歡這家餐館飯菜")


def test_explanations_fill_a_grid_and_the_flip_can_be_tried(visit):
    page = visit()
    page.tab("Explain")
    page.box("occlusion").check()
    expect(page("#matrix [data-method=occlusion] .reading")).to_have_count(2)
    expect(page("#matrix .badge")).to_have_text(["most faithful"] * 2)
    expect(page("#matrix [data-model=sakcnn-general] .row")).to_have_count(4)
    expect(page("#matrix [data-model=textcnn-general] .phrases")).to_contain_text("bore")
    page.button("Try it").first.click()
    expect(page("#matrix .verdict").first).to_contain_text("positive")

    page.box("sakcnn-general").uncheck()
    expect(page.box("attention")).to_have_count(0)


def test_upload_train_reload_predict_explain(visit, reviews):
    page = visit()
    page.tab("Train")
    page.upload("train-files", reviews)
    expect(page("#train-preview")).to_contain_text(
        "The text is in 'Review' and the label in 'Verdict'"
    )
    page.train_only("textcnn", fold=True, epochs=1000)
    expect(page("#runs .run[data-state=running] svg")).to_have_count(2)

    page.page.reload()
    expect(page("#runs .run[data-state=running]")).to_contain_text("of 1000, about")
    page.tab("Predict")  # the other tabs answer meanwhile
    page.field("Text").fill("Awful. A waste of money.")
    expect(page("#answers .text").first).to_have_text("Awful. A waste of money.")
    page.tab("Train")
    page.press("Stop")
    expect(page("#runs .run[data-state=stopped]")).to_contain_text("Saved as textcnn-reviews")

    page.press("Predict with it")
    expect(page("#answers h3")).to_contain_text(
        ["sakcnn-general", "textcnn-reviews from reviews.csv"]
    )
    expect(page("#answers [data-model=textcnn-reviews] .verdict")).to_contain_text("negative")
    page.press("Explain in depth")
    expect(page("#matrix [data-model=textcnn-reviews] .reading")).to_have_count(2)


def test_a_bad_setting_is_refused_and_the_next_run_works(visit):
    page = visit()
    page.tab("Train")
    page.train_only("textcnn", learning_rate="1e30")
    expect(page("#train-problem")).to_contain_text("learning_rate cannot be '1e30'")
    expect(page.page.get_by_text("No GPU is in use")).to_be_visible()

    page.setting("textcnn", "learning_rate").fill("0.003")
    page.box("nbsvm").check()
    page.field("Name").fill("pair")
    page.press("Train")
    expect(page("#runs .done")).to_contain_text("The best is pair-")
    expect(page("#runs .standings svg")).to_have_count(3)
    page.tab("Evaluate")
    expect(page.box("pair-nbsvm")).to_be_visible()


def test_an_installed_plugin_trains_and_explains_beside_a_broken_one(visit):
    page = visit()
    page.tab("Train")
    page.train_only("mine", epochs=2)
    expect(page("#runs")).to_contain_text("Saved as mine-sample")
    page.tab("Explain")
    page.box("mine-sample").check()
    expect(page("#matrix [data-model=mine-sample] .reading")).to_have_count(1)
    page.tab("Models")
    page.button("Plugins: 1 not in use").click()
    expect(page("#plugins .problem")).to_contain_text("no_such_module")


def test_a_real_export_from_upload_to_scored_download(visit, shared_data):
    export = shared_data / "wild" / "amazon_alexa.tsv"
    page = visit()
    page.tab("Train")
    page.upload("train-files", export)
    expect(page("#train-preview")).to_contain_text("Skipped 79 rows with no text")
    page.choose("Label column", "rating")
    page.choose("Ratings", "negative, positive")
    expect(page("#train-preview")).to_contain_text("Skipped 140 rows with a middle rating")
    page.train_only("sakcnn", epochs=2)
    page.press("See its mistakes")
    expect(page("#figures")).to_contain_text("held out of its training")
    expect(page("#cases .prose").first).to_be_visible()
    page.choose("Slice by", "variation")
    expect(page("#slices")).to_contain_text("Black")
    page.tab("Train")
    page.press("Predict with it")

    page.button("Score a whole file").click()
    page.upload("bulk-file", export)
    expect(page.field("Column to score")).to_have_value("verified_reviews")
    page.press("Score with the chosen models")
    scored = page.download("Download the scored file").read_text(encoding="utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(scored), delimiter="\t"))
    assert len(rows) == 3150
    assert rows[0]["verified_reviews"] == "Love my Echo!"
    assert rows[0]["sakcnn-amazon_alexa label"] == "positive"
    assert sum(row["sakcnn-amazon_alexa note"] == "empty" for row in rows) == 79


def test_from_a_confusion_cell_to_a_text_to_its_explanation(visit):
    page = visit()
    page.tab("Evaluate")
    page.press("Evaluate")
    page("#figures [data-model=textcnn-general][data-label=positive][data-said=negative]").click()
    expect(page("#cases h3")).to_have_text("positive, where textcnn-general said negative")
    text = page("#cases .prose").first.inner_text()
    assert sentilab.load("textcnn-general").predict([text]) == ["negative"]

    page.choose("Slice by", "topic")
    expect(page("#slices")).to_contain_text("food")
    assert "The most confident mistakes" in page.download("HTML report").read_text("utf-8")
    assert text.split('"')[0] in page.download("All mistakes").read_text("utf-8")
    expect(page("#drivers .card")).to_have_count(2)

    page("#cases [data-action=explain]").first.click()
    expect(page("#matrix [data-method=integrated-gradients] .text")).to_have_text([text, text])


def test_texts_with_no_label_are_counted_and_can_all_be_read(visit, tmp_path):
    rows = [f"{'ჯ' * length},negative" for length in range(1, 79)]
    (file := tmp_path / "mixed.csv").write_text(
        "\n".join(["text,label", "A wonderful film.,positive", *rows]), "utf-8"
    )
    page = visit()
    page.tab("Evaluate")
    page.upload("evaluate-files", file)
    expect(page("#evaluate-preview")).to_contain_text("79 rows")
    page.press("Evaluate")
    expect(page("#figures .figures td:last-child")).to_have_text(["78", "78"])
    page.button("78").first.click()
    expect(page("#cases h3")).to_have_text("negative, where sakcnn-general gave no label")
    page.press("Next")
    expect(page("#cases")).to_contain_text("51 to 78 of 78")
    expect(page("#cases .prose")).to_have_count(28)
    page("#cases [data-action=explain]").first.click()
    expect(page("#matrix .card")).to_contain_text(["knows none of these words"] * 2)


def test_one_stray_rating_leaves_the_ratings_control(visit, tmp_path):
    rows = [f"Review number {n} of this film,{n % 5 + 1}" for n in range(100)]
    (file := tmp_path / "stars.csv").write_text("\n".join(["text,rating", *rows, "Hm,no rating"]))
    page = visit()
    page.tab("Train")
    page.upload("train-files", file)
    page.choose("Ratings", "negative, positive")
    expect(page("#train-preview")).to_contain_text("no rating")
    page.choose("Ratings", "keep them")
    expect(page("#train-preview .shares")).to_contain_text("no rating")
    page.press("Train")
    expect(page("#train-problem")).to_contain_text("Rename or merge labels")


def test_unknown_labels_open_the_field_that_matches_them(visit, tmp_path):
    (file := tmp_path / "thumbs.csv").write_text(
        "text,label\n" + "A wonderful film.,keep\nA dreadful film.,bin\n" * 3
    )
    page = visit()
    page.tab("Evaluate")
    page.upload("evaluate-files", file)
    expect(page("#evaluate-preview")).to_contain_text("6 rows")
    page.press("Evaluate")
    expect(page("#figures .problem")).to_contain_text("'keep'")
    page.field("One to a line").fill("keep = positive\nbin = negative")
    expect(page("#evaluate-preview .shares")).to_contain_text("positive")
    page.press("Evaluate")
    expect(page("#figures .figures")).to_contain_text("100.0%")


def test_each_repo_of_several_models_is_checked_before_training(visit, hub):
    token, page = hub.sign_up("bob"), visit()
    hub.create("bob/films-sakcnn", "model")
    page.tab("Train")
    page.button("Settings").click()
    page.field("Then push").fill("bob/films")
    page.field("Hub token").fill(token)
    page.press("Train")
    expect(page("#train-problem")).to_contain_text("bob/films-sakcnn exists and is public")


def test_a_model_that_does_not_load_hides_no_other(visit, served_home):
    broken = sentilab.load("sakcnn-zh").save(served_home / "models" / "broken")
    try:
        (broken / "model.safetensors").write_bytes(b"")
        page = visit()
        page.box("sakcnn-en").check()
        page.field("Text").fill("房间很干净，服务很好")
        expect(page("#answers .offer")).to_contain_text("sakcnn-zh and textcnn-zh")
    finally:
        shutil.rmtree(broken)


def test_download_import_push_load_and_delete(visit, hub, served_home, tmp_path):
    token, page = hub.sign_up("alice"), visit()
    page.tab("Models")
    page.press("textcnn-zh")
    archive = page.download("Download textcnn-zh").rename(tmp_path / "copy.zip")
    assert any(name.endswith("config.json") for name in zipfile.ZipFile(archive).namelist())
    page.button("Add a model").click()
    page.upload("archive", archive)
    expect(page("#added")).to_contain_text("Added")

    page.button("Push to the Hub").click()
    page.field("Repo").fill("alice/hotels")
    page.field("Hub token").fill(token)
    hub.status, hub.failing = 403, "/commit"
    page.press("Push")
    expect(page("#pushed .problem")).to_be_visible()
    assert token not in page("body").inner_text()
    hub.status = None
    page.press("Push")
    expect(page("#pushed .done")).to_contain_text("alice/hotels")
    assert hub.repos["model", "alice/hotels"].private
    assert token not in served_home.with_suffix(".log").read_text()
    link = page("#pushed a").inner_text()

    page.press("sakcnn-zh")
    expect(page.field("Repo")).to_have_value("")
    page.field("Repo").fill("alice/hotels")
    page.press("Push")
    expect(page("#pushed .problem")).to_contain_text("already holds a model")
    page.field("Or a Hub id").fill(link)
    page.press("Load")
    expect(page("#added")).to_contain_text("Added hotels")
    assert sentilab.load(served_home / "models" / "hotels").architecture == "textcnn"
    page.field("Repo").fill("alice/hotels")
    page.box("Replace the model that the repo holds").check()
    page.press("Push")
    expect(page("#pushed .done")).to_contain_text("Pushed hotels")
    expect(page.box("Replace the model that the repo holds")).not_to_be_checked()
    page.tab("Predict")
    page.box("hotels").check()
    expect(page("#answers .card")).to_have_count(3)
    page.tab("Models")
    page.page.once("dialog", lambda dialog: dialog.accept())
    page.press("Delete")
    expect(page("#model-list [data-model=hotels]")).to_have_count(0)
    page.tab("Predict")
    expect(page("#answers .card")).to_have_count(2)


def test_a_cached_copy_is_named_with_its_date(visit, hub, served_home):
    for name, content in published_files(sentilab.load("textcnn-zh")).items():
        hub.add("carol/inns", name, content)
    page = visit()
    page.tab("Models")
    page.button("Add a model").click()
    page.field("Or a Hub id").fill("carol/inns")
    page.press("Load")
    expect(page("#added")).to_have_text("Added inns.")
    hub.status, hub.failing = 500, "carol"
    page.press("Load")
    expect(page("#added .notice")).to_contain_text("a cached copy of carol/inns from 20")
    hub.status = None
    for folder in (served_home / "models").glob("inns*"):
        shutil.rmtree(folder)


def test_a_model_whose_plugin_has_changed_can_be_downloaded(visit, served_home):
    folder = sentilab.load("textcnn-zh").save(served_home / "models" / "older")
    manifest = json.loads((folder / "config.json").read_text("utf-8"))
    manifest["config"]["filters"] += 1
    (folder / "config.json").write_text(json.dumps(manifest))
    page = visit()
    page.tab("Models")
    page.press("older")
    expect(page("#card .problem")).to_contain_text("plugin has changed")
    assert zipfile.is_zipfile(page.download("Download older"))
    shutil.rmtree(folder)


def test_a_proxied_upload_has_the_visitors_cap(server):
    big = {"files": ("big.csv", bytes(caps.UPLOAD_BYTES + 100_000))}
    for headers, status in ({}, 200), ({"x-forwarded-for": "192.0.2.1"}, 413):
        sent = httpx.post(f"{server}gradio_api/upload", files=big, headers=headers, timeout=60)
        assert sent.status_code == status


def test_no_tab_is_wider_than_a_phone(visit):
    page = visit(viewport={"width": 390, "height": 800}, color_scheme="dark")
    for tab, ready in (
        ("Explain", "#matrix .reading"),
        ("Train", "#train-preview .card"),
        ("Models", "#card .card"),
    ):
        page.tab(tab)
        expect(page(ready).first).to_be_visible()
        assert page.page.evaluate("document.documentElement.scrollWidth") <= 390
    page.tab("Evaluate")
    page.press("Evaluate")
    expect(page("#figures .figures")).to_be_in_viewport()


def test_the_api(server):
    client = Client(server, verbose=False)
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == [
        "/predict",
        "/explain",
    ]
    texts = ["A wonderful film.", "A dreadful film."]
    answers = client.predict(texts, "sakcnn-en", api_name="/predict")
    expected = sentilab.load("sakcnn-en").predict_proba(texts)[:, 1]
    assert [a["probabilities"]["positive"] for a in answers] == pytest.approx(expected, abs=1e-5)
    default = client.predict(["Superb!", "C'est vraiment génial"], api_name="/predict")
    assert [(a["label"], a["note"]) for a in default] == [
        ("positive", ""),
        ("positive", "read by sakcnn-multi"),
    ]
    why = client.predict(texts[1], "textcnn-en", api_name="/explain")
    assert max(why["tokens"], key=lambda token: token["score"])["text"] == "dreadful"
    with pytest.raises(AppError, match="There is no model 'nope'"):
        client.predict(texts, "nope", api_name="/predict")


def test_a_teacher_labels_a_file_for_a_student(visit, tmp_path):
    (texts := tmp_path / "texts.txt").write_text("\n".join(sample().texts), encoding="utf-8")
    page = visit()
    page.tab("Train")
    page.button("Learn from a teacher").click()
    page.choose("Teacher", "sakcnn-en")
    page.upload("unlabelled", texts)
    expect(page("#unlabelled")).to_contain_text("KB")
    page.box("Train on those texts alone").check()
    page.button("Learn from a teacher: sakcnn-en").click()
    page.train_only("textcnn", epochs=2)
    expect(page("#runs .run[data-state=finished]")).to_contain_text("Agreement with sakcnn-en")

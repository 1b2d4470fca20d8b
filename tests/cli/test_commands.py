"""The commands, for people and for programs."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import sentilab
from fake_hub import FakeHub
from sentilab.errors import SentilabWarning
from trained import sample, write_reviews

COMMAND = [sys.executable, "-m", "sentilab"]
MONTHS = Path(__file__).parents[1] / "data" / "months.xlsx"


@pytest.fixture
def reviews(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_reviews(tmp_path / "reviews.csv", sample())
    return "reviews.csv"


def test_help_imports_neither_torch_nor_gradio():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"torch", "gradio", "pandas"}
    commands = "serve models inspect train predict explain evaluate compare push deploy plugin"
    assert set(commands.split()) <= set(done.stdout.split())


def test_inspect(run, reviews):
    assert run("inspect", reviews, "--json").json["class_counts"] == {
        "negative": 330,
        "positive": 330,
    }
    assert (
        "The text is in 'text' and the label in 'topic'"
        in run("inspect", reviews, "--label", "topic").out
    )


def test_train_list_predict_and_delete(run, reviews):
    settings = "--set", "epochs=2", "--set", "widths=2,3", "--set", "max-tokens=none"
    trained = run(
        "train", "textcnn", reviews, "--preset", "debug", *settings, "--name", "mine", "--json"
    )
    assert len(trained.json["epochs"]) == 2 and "Epoch 2 of 2" in trained.err
    assert sentilab.load("mine").config.widths == (2, 3)
    assert "mine" in [model["name"] for model in run("models", "--json").json["models"]]
    assert "reviews.csv" in run("models", "mine").out

    (answer,) = run("predict", "Awful, a waste.", "-m", "mine", "--json").json
    assert answer["probability"] == pytest.approx(
        sentilab.load("mine").predict_proba(["Awful, a waste."]).max()
    )
    assert run("models", "mine", "--delete").code == 0
    assert run("predict", "Awful.", "-m", "mine").code == 1


def test_training_pushes_at_its_end(run, reviews, tmp_path, monkeypatch):
    with FakeHub(tmp_path) as hub:
        hub.serve_this_process(monkeypatch)
        refused = run("train", "textcnn", reviews, "--push", "alice/mine")
        assert refused.code == 1 and "Epoch" not in refused.err
        monkeypatch.setenv("HF_TOKEN", hub.sign_up("alice"))
        assert (
            run("train", "textcnn", reviews, "--preset", "debug", "--push", "alice/mine").code == 0
        )
        assert "model.safetensors" in hub.repos["model", "alice/mine"].files


def test_a_cached_model_is_announced_in_a_plain_note(run, tmp_path, monkeypatch):
    with FakeHub(tmp_path) as hub:
        hub.serve_this_process(monkeypatch)
        monkeypatch.setenv("HF_TOKEN", hub.sign_up("alice"))
        sentilab.load("textcnn-en").push("alice/mine")
        assert "cached" not in run("predict", "Superb.", "-m", "alice/mine").err
        hub.status = 500
        done = run("predict", "Superb.", "-m", "alice/mine", "--json")
        assert done.json and done.err.startswith("This is a cached copy of alice/mine")


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_keeps_the_best_epoch(reviews):
    arguments = ["train", "textcnn", reviews, "--set", "epochs=1000", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *arguments], **pipes) as training:
        assert any(line.startswith("Epoch 1") for line in training.stderr)
        training.send_signal(signal.SIGINT)
        printed, _ = training.communicate(timeout=60)
    assert sentilab.load(json.loads(printed)["name"]).training.stopped_early


def test_settings_are_listed_with_their_presets(run):
    assert "GRU units in each direction" in run("models", "sakcnn").out
    assert run("models", "textcnn", "--json").json["presets"]["paper"]["batch_size"] == 512


def test_predict_picks_the_models_that_know_the_words(run):
    for text, name in ("A fine film.", "sakcnn-general"), ("我喜歡這家餐館飯菜", "sakcnn-multi"):
        answers = run("predict", text, "--json").json
        assert [(a["model"], a["label"]) for a in answers] == [(name, "positive")]


def test_a_text_may_be_too_long_for_a_files_name(run):
    assert run("predict", "很好" * 60 + ".", "-m", "textcnn-zh", "--json").json[0]["known"] == 1


def test_text_stays_text_on_a_terminal(run):
    for command in "predict", "explain":
        printed = run(command, "[red]good[/red] :smile: \x1b[2J", "-m", "textcnn-en").out
        assert "[red]good[/red] :smile:" in printed and "\x1b" not in printed


def test_a_file_is_scored_beside_itself_and_never_replaced_unasked(run, reviews):
    assert run("predict", "-f", reviews, "-m", "textcnn-en", "--json").json == {
        "rows": 660,
        "empty": 0,
        "no_label": {"textcnn-en": 0},
        "output": "reviews-scored.csv",
    }
    assert "already exists" in run("predict", "-f", reviews, "-m", "textcnn-en").err


def test_standard_input_is_scored_to_standard_output(run):
    printed = run(
        "predict", "-m", "textcnn-en", stdin=b"A superb film, truly.\nA dreadful film.\n"
    ).out
    rows = list(csv.DictReader(io.StringIO(printed), delimiter="\t"))
    assert [row["textcnn-en label"] for row in rows] == ["positive", "negative"]


def test_rows_with_no_known_word_have_no_label_and_are_counted(run, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,A superb film\n2,\n3,zxqv qqzx\n")
    done = run("predict", "-f", tmp_path / "a.csv", "-m", "textcnn-en", "--json")
    assert (done.json["empty"], done.json["no_label"]) == (1, {"textcnn-en": 1})
    assert "No label for 1 row in which textcnn-en knows no word" in done.err
    last = (tmp_path / "a-scored.csv").read_text(encoding="utf-8").splitlines()[-1]
    assert last == "3,zxqv qqzx,,,,knows none of these words"


def test_a_file_that_the_model_cannot_read_is_no_success(run, tmp_path):
    (tmp_path / "a.txt").write_text("房间很干净\n" * 30 + "Good\n", encoding="utf-8")
    done = run("predict", "-f", tmp_path / "a.txt", "-m", "textcnn-en")
    assert (done.code, done.out) == (1, "")
    assert "textcnn-en could read only 1 of the 31 texts" in done.err
    with pytest.warns(SentilabWarning, match="could read only 1"):
        sentilab.score_file(sentilab.load("textcnn-en"), tmp_path / "a.txt", io.BytesIO())


def test_a_sheet_of_a_workbook_is_scored_into_a_pipe():
    arguments = ["predict", "-f", MONTHS, "--sheet", "February", "-o", "-", "-m", "textcnn-en"]
    book = openpyxl.load_workbook(io.BytesIO(subprocess.check_output([*COMMAND, *arguments])))
    assert (book["February"]["G1"].value, book["January"].max_column) == ("textcnn-en label", 6)


def test_any_character_is_printed_to_a_redirected_windows_stream(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n很好 👍,好评\n很差,差评\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for arguments, shown in ([], "很好 👍"), (["--text", "评论"], "no column '评论'"):
        command = [*COMMAND, "inspect", tmp_path / "a.csv", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True)
        assert shown in (done.stdout + done.stderr).decode()


def test_compare_maps_a_label_that_only_one_file_has(run, reviews):
    Path("test.csv").write_text("text,label\nso good,positive\nso bad,negative\nmeh,spam\n")
    with Path(reviews).open("a") as file:
        file.write("fine,postive,film\n")
    arguments = "compare", reviews, "-m", "nbsvm", "-m", "textcnn", "--preset", "debug"
    arguments += "--test", "test.csv", "--map", "postive=positive", "--map", "spam="
    assert run(*arguments).code == 0
    assert "No row has the label 'ham'" in run(*arguments, "--map", "ham=").err


def test_explain(run):
    arguments = "explain", "A dreadful film.", "-m", "sakcnn-en", "--method", "occlusion", "--flip"
    (why,) = run(*arguments, "--json").json
    assert max(why["tokens"], key=lambda token: token["score"])["text"] == "dreadful"
    assert why["flip"]["label"] == "positive"
    assert "For negative: dreadful" in run(*arguments).out


def test_evaluate_with_its_files(run, reviews, tmp_path):
    files = "--mistakes", "mistakes.csv", "--report", "report.html"
    figures = run("evaluate", reviews, "--by", "topic", *files, "--json").json
    accuracy = sentilab.evaluate(sentilab.load(), reviews).accuracy
    assert figures["models"][0]["accuracy"] == accuracy
    assert {group["group"] for group in figures["slices"]["topic"]} >= {"film", "food"}
    mistakes = sentilab.read("mistakes.csv", text="text", label="true label")
    assert len(mistakes) == round(660 * (1 - accuracy))
    assert f"{accuracy:.1%}" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{accuracy:.1%}" in run("evaluate", reviews, "--drivers").out


def test_the_report_shows_markup_as_text_and_fetches_nothing(tmp_path):
    text = "A superb <script>alert(1)</script> film <!-- until --> the end"
    data = sentilab.Dataset(
        [text, "Superb."], ["negative", "positive"], name="<i>", columns={"<u>": ["ab"] * 2}
    )
    sentilab.write_report(
        sentilab.evaluate([sentilab.load("textcnn-en")], data), tmp_path / "r.html"
    )
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "A superb &lt;script&gt;alert(1)&lt;/script&gt; film &lt;!-- until --&gt;" in report
    assert not any(sign in report for sign in ("<script", "<u>", "http", "src=", "<link"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["inspect", "missing.csv"], "no file or folder 'missing.csv'"),
        (["inspect", "a" * 300], "a" * 20),
        (["inspect", "reviews.csv", "--text", "body"], "no column 'body'"),
        (["train", "nope", "reviews.csv"], "No plugin provides the model 'nope'"),
        (["train", "textcnn", "reviews.csv", "--set", "epochs"], "has no ="),
        (["train", "textcnn", "reviews.csv", "--set", "epochs=many"], "epochs cannot be 'many'"),
        (["train", "textcnn", "reviews.csv", "--set", "seed=1"], "no setting 'seed'"),
        (["train", "textcnn", "reviews.csv", "--name", "../up"], "cannot name a model"),
        (["train", "textcnn", "reviews.csv", "--name", "textcnn-en"], "already a model"),
        (["train", "textcnn", "reviews.csv", "-o", "reviews.csv"], "already exists"),
        (["train", "textcnn", "reviews.csv", "--device", "tpu"], "no device 'tpu'"),
        (["predict", "good", "-m", "textcnn"], "is an architecture"),
        (["predict", " "], "empty"),
        (["explain", "good", "-m", "textcnn-en", "--method", "attention"], "no method 'attention'"),
        (["evaluate", "reviews.csv", "--label", "topic"], "does not know the labels"),
        (["models", "textcnn-en", "--delete"], "cannot be deleted"),
    ],
)
def test_a_mistake_gets_one_plain_message(run, reviews, arguments, cause):
    done = run(*arguments)
    assert done.code == 1 and not done.out
    assert cause in done.err.splitlines()[-1]


def test_a_model_is_judged_on_the_rows_that_it_was_not_trained_on(run, reviews):
    renames = "--map", "negative=bad", "--map", "positive=good"
    trained = run("train", "textcnn", reviews, *renames, "--name", "mine", "--json").json
    assert sentilab.load("mine").labels == ["bad", "good"]

    both = "evaluate", reviews, "-m", "mine", "-m", "sakcnn-en", "--json"
    everything, unseen = run(*both).json, run(*both, "--unseen", "--by", "TOPIC").json
    assert everything["models"][0]["flattered"] and not unseen["models"][0]["flattered"]
    assert unseen["left_out"] == trained["rows"]
    assert unseen["models"][0]["accuracy"] == pytest.approx(trained["accuracy"])
    assert "a little optimistic" in " ".join(unseen["models"][0]["notes"])
    assert everything["differences"] == unseen["differences"]  # seen rows prove nothing

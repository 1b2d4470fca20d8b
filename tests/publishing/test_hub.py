"""Pushing and loading, through the real client and a stand-in Hub."""

import io
import json
import logging
import re
import threading
import traceback
import zipfile
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from huggingface_hub import ModelCard, constants

import sentilab
from fake_hub import DROP, SILENCE, FakeHub
from sentilab import SentilabError
from sentilab.errors import SentilabWarning
from sentilab.hub import client, withhold_login
from sentilab.model import load_from_hub
from sentilab.publishing import distribution, push
from sentilab.publishing.push import PUBLIC_WARNING, check_push

TEXTS = ["not bad at all", "awful, cold and late", "a wonderful film"]
REPO = "alice/reviews"


@pytest.fixture(scope="module")
def model():
    return sentilab.train("textcnn", "sample", preset="debug", keep_pretrained_words=False)


@pytest.fixture(scope="module")
def wheel():
    return distribution.wheel()


@pytest.fixture
def hub(tmp_path, monkeypatch, wheel):
    monkeypatch.setattr(push, "wheel", lambda: wheel)
    with FakeHub(tmp_path) as hub:
        hub.serve_this_process(monkeypatch)
        yield hub


@pytest.fixture
def token(hub, monkeypatch):
    """Alice's, which is also the saved login."""
    monkeypatch.setenv("HF_TOKEN", token := hub.sign_up("alice"))
    return token


def same(first, second):
    return np.array_equal(first.predict_proba(TEXTS), second.predict_proba(TEXTS))


def test_a_push_is_one_private_commit_whose_snippet_runs_in_a_new_process(model, hub, token):
    assert model.push(REPO) == f"{hub.url}/{REPO}"
    repo = hub.repos["model", REPO]
    assert repo.private
    assert [set(files) - {".gitattributes"} for files in repo.commits.values()] == [
        set(),
        {"README.md", "config.json", "model.safetensors", "tokenizer.json", distribution.WHEEL},
    ]

    snippet = re.search(r"```python\n(.*?)```", repo.files["README.md"].decode(), re.S)[1]
    hub.requests.clear()
    printed = hub.run(f"{snippet}print(model.predict_proba({TEXTS}).tolist())", HF_TOKEN=token)
    answer, probabilities = printed.splitlines()
    assert answer == str(model.predict(["Not bad at all."]))
    assert np.array_equal(json.loads(probabilities), model.predict_proba(TEXTS))
    assert not any(".whl" in path for _, path, _ in hub.requests)


def test_the_card_has_metadata_and_figures_and_no_text_or_path(hub, token, tmp_path):
    data = sentilab.read("sample")
    data.name = str(tmp_path / "secret folder" / "re: [views].csv")
    model = sentilab.train("textcnn", data, preset="debug", keep_pretrained_words=False, epochs=1)
    model.push(REPO)
    files = hub.repos["model", REPO].files
    card = ModelCard(files["README.md"].decode())
    assert (card.data.library_name, card.data.pipeline_tag) == ("sentilab", "text-classification")
    assert card.data.eval_results[0].metric_value == pytest.approx(model.training.accuracy, 1e-3)
    assert f"{model.training.accuracy:.1%}" in card.text
    assert r"re: \[views\].csv" in card.text
    assert f"hf download {REPO} {distribution.WHEEL} " in card.text
    sent = b"".join(files.values())
    for private in [*data.texts, "secret folder", str(tmp_path), token]:
        assert private.encode() not in sent
    assert model.rows.training[:1].tobytes() not in sent


def test_the_card_links_a_named_data_set(model):
    trained = replace(model, training=model.training.model_copy(update={"data": "imdb:train"}))
    assert ModelCard(trained.card).data.datasets == ["stanfordnlp/imdb"]


def test_revisions_load_and_the_cache_serves_offline(model, hub, token, monkeypatch):
    model.push(REPO)
    repo = hub.repos["model", REPO]
    first = repo.refs["v1"] = repo.refs["main"]
    replace(model, labels=["sad", "glad"]).push(REPO)

    def check():
        assert sentilab.load(REPO).labels == ["sad", "glad"]
        assert sentilab.load(f"{REPO}@v1").labels == model.labels
        assert same(sentilab.load(REPO, revision=first, token=token), model)

    check()
    with pytest.raises(SentilabError, match="no such revision"):
        sentilab.load(f"{REPO}@v9")
    for hub.status, offline in (DROP, False), (500, False), (None, True):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        with pytest.warns(SentilabWarning, match=f"cached copy of {REPO} from {date.today()}"):
            check()
    with pytest.raises(SentilabError, match="HF_HUB_OFFLINE"):
        sentilab.load("alice/other")


def test_a_broken_download_leaves_the_last_whole_copy(model, hub, token, monkeypatch):
    model.push(REPO)
    sentilab.load(REPO)
    replace(model, labels=["sad", "glad"]).push(REPO)
    hub.status, hub.failing = 503, "model.safetensors"
    with pytest.warns(SentilabWarning, match="cached copy.*503"):
        assert sentilab.load(REPO).labels == model.labels


def test_a_hub_id_is_accepted_wherever_a_checkpoint_is(model, hub, token, run):
    assert same(sentilab.load(model.push(REPO)), model)  # by its link
    child = sentilab.train("textcnn", "sample", preset="debug", init=REPO, epochs=1)
    assert child.training.continued_from == "reviews"
    assert model.predict(["awful"])[0] in run("predict", "awful", "-m", f"{REPO}@main").out


@pytest.mark.parametrize("where", ["a Space", "a public page"])
def test_visitors_get_nothing_of_the_owners(model, hub, token, monkeypatch, where):
    model.push(REPO)
    sentilab.load(REPO)  # it is now in the owner's cache
    if where == "a Space":
        monkeypatch.setenv("SPACE_ID", "alice/space")
    else:
        monkeypatch.setattr(client, "_withheld", threading.Event())
        withhold_login()
    hub.requests.clear()

    with pytest.raises(SentilabError, match="needs a Hub token"):
        model.push("alice/more")
    visitor = hub.sign_up("bob")
    for hub.status, reason in [(None, "Found no"), (503, "answered 503")]:
        with pytest.raises(SentilabError, match=reason):
            sentilab.load(REPO)
        for own in (None, False, visitor):
            with pytest.raises(SentilabError, match=reason):
                load_from_hub(REPO, token=own)
    hub.status = None
    model.push("bob/mine", token=visitor)
    assert same(load_from_hub("bob/mine", token=visitor), model)
    assert token not in str(hub.requests)


def test_an_anonymous_load_uses_no_login_no_cache_and_no_local_path(model, hub, token, monkeypatch):
    model.push(REPO)
    sentilab.load(REPO)
    monkeypatch.chdir(hub.home)
    model.save(REPO)
    for hub.status in (None, DROP):
        with pytest.raises(SentilabError, match=r"Found no|Cannot reach"):
            load_from_hub(REPO, token=False)
    for source in (str(hub.home / REPO), "../x", f"{REPO}@../../x", f"{REPO}@", "textcnn-en"):
        with pytest.raises(SentilabError, match="is not a"):
            load_from_hub(source, token=False)


def test_a_model_that_is_too_large_is_not_downloaded(model, hub, token):
    model.push(REPO)
    hub.requests.clear()
    with pytest.raises(SentilabError, match="over the limit"):
        load_from_hub(REPO, token=token, most_bytes=10_000)
    assert {method for method, path, _ in hub.requests if "/resolve/" in path} == {"HEAD"}


def test_repos_that_cannot_be_loaded_are_named(model, hub, token):
    hub.add("alice/bert", "config.json", b"{}")
    with pytest.raises(SentilabError, match="something else wrote it"):
        sentilab.load("alice/bert")
    with pytest.raises(SentilabError, match="Found no alice/none"):
        sentilab.load("alice/none")
    model.push(REPO)
    config = hub.repos["model", REPO].files["config.json"]
    hub.add(REPO, "config.json", config.replace(b'"textcnn"', b'"exotic"'))
    with pytest.raises(SentilabError, match=r"needs a plugin: install.*'exotic'"):
        sentilab.load(REPO)


def test_what_stops_a_push_is_found_first_and_changes_nothing(model, hub):
    token = hub.sign_up("alice")
    hub.create("alice/open")
    hub.create("alice/closed", private=True)
    hub.add("alice/bert", "config.json", b"{}", private=True)
    for repo, options, reason in [
        (REPO, {}, "needs a Hub token.*hf auth login"),
        (REPO, {"token": " "}, "needs a Hub token"),
        (REPO, {"token": "hf_wrong"}, "401.*wrong or has expired"),
        (REPO, {"token": f"{token}\nx"}, "Copy it again"),
        (REPO, {"token": hub.sign_up("alice", "read")}, "can only read"),
        ("reviews", {"token": token}, "looks like owner/name"),
        (token, {"token": REPO}, "looks like owner/name"),
        ("bob/reviews", {"token": token}, "Start the id with alice/"),
        ("alice/open", {"token": token}, "is public, so nothing private was sent"),
        ("alice/closed", {"token": token, "private": False}, "is private"),
        ("alice/bert", {"token": token}, "other than a Sentilab model"),
    ]:
        for send in (check_push, model.push):
            with pytest.raises(SentilabError, match=reason) as caught:
                send(repo, **options)
            assert token not in str(caught.value)
    check_push(REPO, token=f" {token}\n")
    assert {method for method, *_ in hub.requests} == {"GET", "HEAD"}


def test_a_repo_that_turns_up_public_after_the_check_gets_nothing(model, hub, token, monkeypatch):
    monkeypatch.setattr(push, "wheel", lambda: hub.create(REPO) and b"")
    with pytest.raises(SentilabError, match="is public"):
        model.push(REPO)
    assert len(hub.repos["model", REPO].commits) == 1


FAILURES = {
    401: r"(401.*has expired|Found no).*Sign in",
    403: "403.*write access",
    404: "404.*Check the name",
    429: "429.*wait",
    503: "503.*later",
    DROP: "Check the connection",
    SILENCE: "did not answer in time",
}


@pytest.mark.parametrize("status", FAILURES)
@pytest.mark.parametrize("stage", ["whoami", "create", "preupload", "commit", "resolve"])
def test_a_failure_is_told_at_once_without_the_token(
    model, hub, token, monkeypatch, caplog, stage, status
):
    if status == SILENCE:
        monkeypatch.setattr(client, "READ_SECONDS", 0.5)
        monkeypatch.setattr(client, "WRITE_SECONDS", 0.5)
    caplog.set_level(logging.DEBUG, "huggingface_hub")
    hub.add("alice/open", "config.json", b"{}")
    hub.status, hub.failing = status, f"/{stage}"
    with pytest.raises(SentilabError, match=FAILURES[status]) as caught:
        sentilab.load("alice/open") if stage == "resolve" else model.push(REPO)
    assert sum(stage in path for _, path, _ in hub.requests) <= 1  # no retries
    assert token not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert ("model", REPO) not in hub.repos or len(hub.repos["model", REPO].commits) == 1


def test_a_refused_push_is_retried_without_training_again(hub, token, run, home):
    hub.status, hub.failing = 403, "/commit"
    trained = run("train", "textcnn", "sample", "--preset", "debug", "--name", "m", "--push", REPO)
    assert trained.code == 1
    assert "403" in trained.err
    saved = {path: path.read_bytes() for path in (home / "models" / "m").iterdir()}

    hub.status = None
    assert run("push", "m", REPO, "--json").json == {"url": f"{hub.url}/{REPO}", "private": True}
    assert same(sentilab.load(REPO), sentilab.load("m"))
    assert all(path.read_bytes() == content for path, content in saved.items())
    written = b"".join(path.read_bytes() for path in hub.home.rglob("*") if path.is_file())
    assert token not in trained.out + trained.err
    assert token.encode() not in written


def test_a_public_push_says_what_a_vocabulary_reveals(model, hub, token, run, tmp_path):
    pushed = run("push", model.save(tmp_path / "mine"), REPO, "--public")
    assert PUBLIC_WARNING in pushed.err
    assert not hub.repos["model", REPO].private
    assert same(load_from_hub(REPO, token=False), model)


def test_glove_comes_from_the_hub_by_name(hub):
    lines = "good 1 2 3 4\nbad -1 -2 -3 -4\nzeugma 4 3 2 1\n"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("glove.6B.100d.txt", lines)
    hub.add("stanfordnlp/glove", "glove.6B.zip", packed.getvalue())
    for hub.status in (None, DROP):
        model = sentilab.train("textcnn", "sample", preset="debug", vectors="glove", epochs=1)
        row = model.tokenizer.ids["zeugma"]
        assert model.network.frozen.weight[row].tolist() == [4, 3, 2, 1]

"""The page as a Space serves it: visitors are kept apart, and within caps."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

import sentilab
from sentilab.paths import BUNDLED_CHECKPOINTS
from sentilab.ui import caps
from sentilab.ui.evaluate import Comparisons
from sentilab.ui.workspace import Workspaces
from serving import ROOT, serving


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    """The owner's home, with a model of their own."""
    home = tmp_path_factory.mktemp("space") / "home"
    sentilab.train("textcnn", "sample", preset="debug").save(home / "models" / "secret")
    return home


@pytest.fixture(scope="module")
def server(owner, hub):
    token = hub.sign_up("owner")
    for file in (owner / "models" / "secret").iterdir():
        hub.add("owner/private", file.name, file.read_bytes(), private=True)
    with serving(owner, env=hub.env | {"SPACE_ID": "owner/space", "HF_TOKEN": token}) as url:
        yield url
    assert not any(token in (sent or "") for _, _, sent in hub.requests)


def test_a_visitor_has_only_their_own_runs_and_models(visit):
    first, second = visit(), visit()
    expect(first(".terms")).to_contain_text("deleted 6 hours after your last visit")
    first.tab("Train")
    first.train_only("textcnn", epochs=1)
    expect(first("#runs")).to_contain_text("Saved as textcnn-sample")
    first.open()
    expect(first.box("textcnn-sample")).to_be_visible()

    second.open()
    second.tab("Train")
    expect(second("#runs")).to_contain_text("Press Train")
    second.tab("Models")
    expect(second("#model-list button")).to_have_text(
        sorted(folder.name for folder in BUNDLED_CHECKPOINTS.iterdir())
    )

    # A forged click names the other visitor's model, and gets a bundled one.
    second("#model-list button").last.evaluate("button => button.dataset.model = 'textcnn-sample'")
    second("#model-list button").last.click()
    expect(second("#card h1")).to_have_text("sakcnn-en")


def test_a_visitor_reaches_no_path_and_nothing_of_the_owners(visit, hub):
    page, path = visit(), str(ROOT / "core" / "sentilab" / "data" / "sample.csv")
    page.tab("Train")
    page.show_settings("textcnn")
    vectors = page.setting("textcnn", "vectors")
    vectors.evaluate("(list, path) => list.add(new Option(path, path, true, true))", path)
    page.press("Train")
    expect(page("#train-problem")).to_contain_text("allows only the vectors")
    vectors.select_option("auto")
    page.train_only("textcnn", filters=1000)
    expect(page("#train-problem")).to_contain_text("allows filters of up to")
    page.field("Or a data set").fill(path)
    page.field("Or a data set").press("Enter")
    expect(page("#train-preview")).to_contain_text("allows uploads and the listed data sets")

    page.tab("Models")
    page.button("Add a model").click()
    page.field("Or a Hub id").fill("owner/private")
    page.press("Load")
    expect(page("#added .problem")).to_contain_text("owner/private")
    page.button("Push to the Hub").click()
    page.field("Repo").fill("owner/stolen")
    page.press("Push")
    expect(page("#pushed")).to_contain_text("token of your own")
    assert ("model", "owner/stolen") not in hub.repos


def test_too_many_rows_are_refused(visit, tmp_path):
    (big := tmp_path / "big.csv").write_text(
        "text,label\n" + "so good,pos\nso bad,neg\n" * caps.ROWS
    )
    page = visit()
    page.tab("Train")
    page.upload("train-files", big)
    expect(page("#train-preview")).to_contain_text("allows 50,000 rows")
    page.press("Train")
    expect(page("#train-problem")).to_contain_text("allows 50,000 rows")


def test_the_api_serves_only_bundled_models_within_caps(server, owner):
    client = Client(server, verbose=False)
    assert client.predict(["Superb."], "textcnn-en", api_name="/predict")[0]["label"] == "positive"
    for name in "secret", str(owner / "models" / "secret"):
        with pytest.raises(AppError, match="There is no model"):
            client.predict(["Superb."], name, api_name="/predict")
    with pytest.raises(AppError, match="characters in a text"):
        client.predict("so " * caps.TEXT_CHARACTERS, "textcnn-en", api_name="/explain")
    assert "secret" not in json.dumps(httpx.get(f"{server}config").json()["components"]).replace(
        '"secret":', ""
    )
    assert (
        httpx.get(f"{server}gradio_api/file={owner}/models/secret/config.json").status_code == 403
    )


class Request:
    def __init__(self, **headers):
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}


def test_a_request_through_a_proxy_is_a_visitors_even_on_loopback():
    with Workspaces(public=False) as workspaces:
        for host in "127.0.0.1:7860", "localhost:7860", "[::1]:7860":
            assert not workspaces.of(Request(host=host)).is_visitor
        assert workspaces.of(Request(host="reviews.example")).is_visitor
        assert workspaces.of(Request(host="localhost", x_forwarded_for="192.0.2.1")).is_visitor


def test_homes_expire_after_the_last_visit():
    with Workspaces(public=True) as workspaces:
        gone, back = (workspaces.of(None, key * 32).store.home for key in "ab")
        for home in gone, back:
            home.mkdir(parents=True)
        long_ago = time.time() - caps.KEPT_SECONDS - 1
        os.utime(back, (long_ago, long_ago))
        workspaces.of(None, "b" * 32)
        os.utime(gone, (long_ago, long_ago))
        workspaces.sweep()
        assert back.exists() and not gone.exists()


@pytest.mark.parametrize(("public", "kept"), [(True, ["new"]), (False, ["old", "new"])])
def test_files_expire_and_the_oldest_make_room_on_a_shared_page(public, kept, monkeypatch):
    monkeypatch.setattr(caps, "FILE_BYTES", 150_000)
    workspaces = Workspaces(public)
    workspace, files = workspaces.of(None), []
    for file, age in (
        (workspace.download("expired"), caps.KEPT_SECONDS + 1),
        (workspaces.cache / "upload" / "old", 60),
        (workspace.download("new"), 0),
    ):
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(bytes(100_000))
        for path in file, file.parent:
            os.utime(path, (time.time() - age,) * 2)
        files.append(file)
    with workspaces:
        workspaces.sweep()
        assert [file.name for file in files if file.exists()] == kept
    assert not workspaces.cache.exists()


def test_a_proxied_visitor_starts_the_sweep_on_an_owners_page(monkeypatch):
    monkeypatch.setattr(caps, "FILE_BYTES", 1000)
    with Workspaces(public=False) as workspaces:
        visitor = workspaces.of(Request(host="reviews.example"))
        (file := visitor.download("big")).write_bytes(bytes(2000))
        workspaces.sweep()
        assert not file.exists()


KILLED = """
import os
from sentilab.ui.workspace import Workspaces

print(Workspaces(public=False).cache, flush=True)
os._exit(1)
"""


def test_a_start_deletes_a_killed_servers_files_and_not_a_running_ones():
    with Workspaces(public=False) as running:
        printed = subprocess.run([sys.executable, "-c", KILLED], capture_output=True, text=True)
        (upload := Path(printed.stdout.strip(), "a.csv")).write_text("private")
        with Workspaces(public=False):
            assert running.cache.exists() and not upload.exists()


def test_the_oldest_evaluations_make_room(monkeypatch):
    monkeypatch.setattr(caps, "EVALUATED_BYTES", 500_000)
    kept, comparison = Comparisons(), sentilab.evaluate(["textcnn-en"], "sample")
    first, *_, last = (kept.add(comparison) for _ in range(5))
    assert kept.get(last) is comparison
    with pytest.raises(sentilab.SentilabError, match="expired"):
        kept.get(first)


def test_uploads_land_where_they_are_swept(server):
    sent = httpx.post(f"{server}gradio_api/upload", files={"files": ("a.csv", b"text")})
    (path,) = map(Path, sent.json())
    assert path.match("sentilab-*/cache/*/a.csv")


def test_a_run_ends_at_its_time_limit_and_another_visitor_cannot_stop_it():
    with Workspaces(public=True) as workspaces:
        runs, others = (workspaces.of(None, key * 32).runs for key in "ab")
        job = runs.start({"textcnn": {"epochs": 1000}}, sentilab.read("sample"), most_seconds=1)
        others.stop(job)
        while runs.current()[0].is_active:
            time.sleep(0.05)
        assert runs.current()[0].state == "stopped"
        assert "limit of 1 s" in " ".join(runs.current()[0].notes)
        assert others.current() == []

"""Deploying to a stand-in Hub, then running what it received where Sentilab is not installed."""

import io
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import pytest
from gradio_client import Client
from huggingface_hub import SpaceCard
from packaging.requirements import Requirement

import sentilab
from fake_hub import FakeHub
from fake_zero_gpu import AS_A_CUDA_BUILD, FakeZeroGPU
from sentilab import SentilabError, paths
from sentilab.authoring import new_plugin
from sentilab.checkpoint import Store
from sentilab.plugin.discovery import built_in
from sentilab.publishing import distribution
from sentilab.spaces import deploy
from serving import ROOT, serving

SPACE = "alice/lab"
TEXTS = ["not bad at all", "awful, cold and late"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="a Space runs on Linux")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with FakeHub(tmp_path) as hub:
        hub.serve_this_process(monkeypatch)
        monkeypatch.setenv("HF_TOKEN", hub.sign_up("alice"))
        yield hub


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    """A home with a plugin of the user's, a model of that plugin, and one that is not for show."""
    folder = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENTILAB_HOME", str(tmp_path_factory.mktemp("elsewhere")))
        source = (new_plugin("spacious", folder) / "sentilab_spacious.py").read_bytes()
        (package := folder / "plugins" / "sentilab_spacious").mkdir(parents=True)
        (package / "__init__.py").write_bytes(source)
        (package / ".env").write_text("KEY=secret")
        patch.setenv("SENTILAB_HOME", str(folder))
        model = sentilab.train("spacious", "sample", preset="debug", keep_pretrained_words=False)
        for name in ("mine", "not-for-show"):
            model.keep_in(Store(), name)
    return folder


@pytest.fixture(autouse=True)
def home(own_home, monkeypatch):
    monkeypatch.setenv("SENTILAB_HOME", str(own_home))
    return own_home


def python_with_only(requirements, folder):
    """A new environment, with links to the installed packages that these requirements pull in."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    waiting, seen = list(map(Requirement, requirements)), set()
    while waiting:
        if (need := waiting.pop()) in seen:
            continue
        seen.add(need)
        installed = metadata.distribution(need.name)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            with suppress(FileExistsError):
                (packages / top).symlink_to(installed.locate_file(top))
        for more in map(Requirement, installed.requires or ()):
            if not more.marker or any(
                more.marker.evaluate({"extra": e}) for e in {"", *need.extras}
            ):
                waiting.append(more)
    return folder / "bin" / "python"


def write_out(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_a_space_gets_just_what_it_needs_in_one_commit(hub, run):
    answer = run("deploy", SPACE, "-m", "mine", "--plugin", "sentilab_spacious", "--json").json
    assert answer == {"url": f"{hub.url}/spaces/{SPACE}", "private": True, "hardware": "zero-gpu"}
    space = hub.repos["space", SPACE]
    assert (space.private, space.hardware, len(space.commits)) == (True, "zero-a10g", 2)

    def inside(folder):
        paths = (path.removeprefix(folder) for path in space.files if path.startswith(folder))
        return {path.partition("/")[0] for path in paths}

    assert inside("") == {
        ".gitattributes", "README.md", "LICENSE", "app.py", "requirements.txt",
        "core", "plugins", "checkpoints",
    }  # fmt: skip
    assert inside("checkpoints/") == {"mine", *(e.name for e in Store().entries() if e.bundled)}
    assert inside("plugins/") == {"sentilab_spacious", *built_in()}
    assert not [path for path in space.files if re.search(r"__pycache__|/\.env", path)]
    assert "rows.safetensors" in inside("checkpoints/textcnn-en/") - inside("checkpoints/mine/")


def test_the_repo_has_the_front_matter_of_a_deployed_space(hub):
    deploy(SPACE)
    deployed = SpaceCard(hub.repos["space", SPACE].files["README.md"].decode()).data.to_dict()
    own = SpaceCard((ROOT / "README.md").read_text(encoding="utf-8")).data.to_dict()
    assert own | {"sdk_version": metadata.version("gradio")} == deployed
    assert len(own["short_description"]) <= 60


def test_a_space_is_replaced_only_when_asked_and_then_loses_what_was_left_out(hub, home):
    deploy(SPACE, models="mine", plugins=[home / "plugins" / "sentilab_spacious"], hardware="cpu")
    hub.add(SPACE, "NOTES.md", b"the owner's", repo_type="space")
    space = hub.repos["space", SPACE]
    with pytest.raises(SentilabError, match="already holds an app"):
        deploy(SPACE)
    assert space.hardware == "cpu-basic"

    deploy(SPACE, hardware="t4-small", overwrite=True)
    assert space.hardware == "t4-small"
    assert "NOTES.md" in space.files
    assert not [path for path in space.files if "spacious" in path or "/mine/" in path]


def test_an_installed_plugin_brings_its_requirements(hub, tmp_path, monkeypatch):
    needs = ["sentilab>=0.1", "regex>=2024", "pytest; extra == 'test'"]
    site = {
        "sentilab_guest.py": "from sentilab.plugin import hookimpl\n"
        "@hookimpl\ndef register_datasets(register): pass",
        "guest-1.dist-info/entry_points.txt": "[sentilab]\nguest = sentilab_guest",
        "guest-1.dist-info/METADATA": "Name: guest\nVersion: 1"
        + "".join(f"\nRequires-Dist: {need}" for need in needs),
    }
    monkeypatch.syspath_prepend(write_out({k: v.encode() for k, v in site.items()}, tmp_path / "s"))
    monkeypatch.setenv("SENTILAB_HOME", str(tmp_path / "home"))
    deploy(SPACE, plugins=["guest"])
    files = hub.repos["space", SPACE].files
    assert files["plugins/sentilab_guest.py"].decode() == site["sentilab_guest.py"]
    assert files["requirements.txt"].decode().splitlines() == [
        *distribution.requirements(),
        needs[1],
    ]


def test_a_plugin_dropped_into_a_checkout_is_not_published_unasked(hub, tmp_path, monkeypatch):
    plugins = shutil.copytree(paths.BUNDLED_PLUGINS, tmp_path / "plugins")
    (plugins / "my_secret.py").write_text("KEY = 'secret'")
    monkeypatch.setattr(paths, "BUNDLED_PLUGINS", plugins)
    in_wheel = zipfile.ZipFile(io.BytesIO(distribution.wheel())).namelist()
    deploy(SPACE)
    for names in in_wheel, hub.repos["space", SPACE].files:
        assert "sentilab_textcnn" in " ".join(names) and "my_secret" not in " ".join(names)


def test_mistakes_are_named_and_create_nothing(hub):
    hub.create("alice/open", "space")
    for space, options, reason in [
        (SPACE, {"hardware": "quantum"}, "no hardware 'quantum'.*t4-small"),
        (SPACE, {"models": ["mine"]}, "--plugin sentilab_spacious"),
        (SPACE, {"models": ["absent"]}, "not a model's name"),
        (SPACE, {"models": ["mine", sentilab.load("mine")]}, "Two of the models"),
        (SPACE, {"plugins": ["absent"]}, "a plugin in use.*sentilab_spacious"),
        ("alice/open", {}, "is public"),
    ]:
        with pytest.raises(SentilabError, match=reason):
            deploy(space, **options)
    hub.status, hub.failing = 402, "/create"
    with pytest.raises(SentilabError, match=r"paid plan.*zero-gpu"):
        deploy(SPACE, hardware="cpu")
    assert list(hub.repos) == [("space", "alice/open")]


@on_linux
def test_what_was_uploaded_starts_on_zero_gpu_and_answers(hub, tmp_path):
    deploy(SPACE, models=["mine"], plugins=["sentilab_spacious"])
    folder = write_out(hub.repos["space", SPACE].files, tmp_path / "app")
    requirements = (folder / "requirements.txt").read_text().splitlines()
    python = python_with_only([*requirements, "gradio[oauth]", "spaces"], tmp_path / "env")
    absent = "import importlib.util as i; print(i.find_spec('sentilab'), i.find_spec('pytest'))"
    assert hub.run(absent, python=python, PYTHONPATH="") == "None None\n"

    variables = {
        "SPACE_ID": SPACE, "SYSTEM": "spaces", "SPACE_HOST": "127.0.0.1", "CPU_CORES": "1",
        "OAUTH_CLIENT_ID": "id", "OAUTH_CLIENT_SECRET": "secret", "OPENID_PROVIDER_URL": hub.url,
        "OAUTH_SCOPES": "openid profile contribute-repos", "PYTHONPATH": "",
        "GRADIO_SERVER_NAME": "127.0.0.1",
    }  # fmt: skip
    command = [python, "-c", f"{AS_A_CUDA_BUILD}import runpy; runpy.run_path('app.py')"]
    with (
        FakeZeroGPU(tmp_path) as scheduler,
        serving(tmp_path / "empty", command, folder, hub.env | variables | scheduler.env) as url,
    ):
        client = Client(url, token=False, verbose=False, analytics_enabled=False)
        for name in ["mine", *(entry.name for entry in Store().entries() if entry.bundled)][:2]:
            answers = client.predict(TEXTS, name, api_name="/predict")
            positive = [answer["probabilities"]["positive"] for answer in answers]
            assert positive == pytest.approx(sentilab.load(name).predict_proba(TEXTS)[:, 1], 1e-4)
        assert client.predict(TEXTS[0], "mine", api_name="/explain")["tokens"]
        client.close()
    assert scheduler.requests == ["/startup-report"]  # it has a GPU function, and spent no quota


@on_linux
def test_the_wheel_that_a_card_names_installs_runs_the_snippet_and_deploys(hub, tmp_path):
    model = sentilab.train("textcnn", "sample", preset="debug", keep_pretrained_words=False)
    model.push("alice/model")
    files = hub.repos["model", "alice/model"].files
    card = files["README.md"].decode()
    python = python_with_only(distribution.requirements(), tmp_path / "env")

    # The card's own commands, bar fetching the dependencies, which are linked.
    _, download, install = re.search(r"```sh\n(.*?)```", card, re.S)[1].splitlines()
    env = hub.env | {"HF_TOKEN": hub.sign_up("alice"), "PYTHONPATH": ""}
    hf = [python, "-m", "huggingface_hub.cli.hf", *download.split()[1:]]
    pip = [sys.executable, "-m", "pip", "--python", python, *install.split()[1:], "--no-index"]
    for command in (hf, [*pip, "--no-deps", "--no-compile"]):
        subprocess.run(command, cwd=tmp_path, env=env, check=True)

    snippet = re.search(r"```python\n(.*?)```", card, re.S)[1]
    deploying = "from sentilab.cli import main; main(['deploy', 'alice/installed', '--json'])"
    answer, url = hub.run(snippet + deploying, python=python, **env).split("\n", 1)
    assert answer == str(model.predict(["Not bad at all."]))
    assert json.loads(url)["url"].endswith("alice/installed")

    deploy(SPACE)
    from_checkout = hub.repos["space", SPACE].files.items()
    expected = {path: file for path, file in from_checkout if not path.startswith("checkpoints/")}
    assert hub.repos["space", "alice/installed"].files == expected

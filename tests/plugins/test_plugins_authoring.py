import runpy
import shutil
from string import Template

import pytest

from plugin_tools import drop, installed_plugin
from sentilab import paths
from sentilab.authoring import check, scaffold
from sentilab.plugin.registry import Registry, registry

BUILT_IN = list(Registry(paths.BUNDLED_PLUGINS).models)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_passes_the_checks(name):
    findings = list(check(name))
    assert [finding for finding in findings if not finding.passed] == []
    assert len(findings) == 10


def test_a_generated_plugin_installs_with_pip_trains_and_explains(run, home, tmp_path, monkeypatch):
    monkeypatch.setenv("SENTILAB_HOME", str(tmp_path / "before"))
    site = installed_plugin("my-model", tmp_path)
    monkeypatch.setenv("SENTILAB_HOME", str(home))
    monkeypatch.syspath_prepend(site)
    # Found both installed and in the home folder, it is still one plugin.
    (home / "plugins").mkdir(parents=True)
    shutil.copy(site / "sentilab_my_model.py", home / "plugins")
    mine = [plugin for plugin in run("models", "--json").json["plugins"] if "my" in plugin["name"]]
    assert mine == [{"name": "sentilab_my_model", "provides": ["my-model"], "problem": ""}]

    assert run("train", "my-model", "sample", "--name", "mine").code == 0
    explained = run("explain", "The food was wonderful", "-m", "mine", "--json")
    assert explained.code == 0 and '"wonderful"' in explained.out and "positive" in explained.out

    own = runpy.run_path(tmp_path / "sentilab-my-model" / "test_sentilab_my_model.py")
    own["test_it_passes_the_checks_that_every_model_passes"]()


def test_new_writes_its_folder_once_and_check_says_to_install_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "sentilab-fresh"
    assert run("plugin", "new", "fresh", "--json").json["folder"] == str(folder)
    (folder / "sentilab_fresh.py").write_text("my work")
    again = run("plugin", "new", "fresh")
    assert again.code == 1 and "exists" in again.err
    assert (folder / "sentilab_fresh.py").read_text() == "my work"
    assert "pip install -e ./sentilab-fresh" in run("plugin", "check", "fresh").err


@pytest.mark.parametrize(
    "name", ["", "../up", "My Model", "1st", 'a"b', "a--b", "x\n", "x" * 99, "textcnn", "recurrent"]
)
def test_new_refuses_a_name_that_cannot_work(run, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    refused = run("plugin", "new", name)
    assert refused.code == 1 and repr(name) in refused.err
    assert list(tmp_path.iterdir()) == []


def generated(old, new):
    """The generated model, with one change."""
    template = Template((scaffold._TEMPLATES / "model.py.in").read_text())
    source = template.substitute(name="faulty")
    assert source.count(old) == 1
    return source.replace(old, new)


DECIDE = "        return self.output(self.dropout(strongest))  # [texts, classes]\n"
HOOK = "@hookimpl\ndef register_models"
DEAF = """
@hookimpl
def train_model(training):
    import dataclasses, threading
    from sentilab.training.loop import fit
    return fit(dataclasses.replace(training, stop=threading.Event()))
"""
FAULTS = {
    "a setting without a default": ("Field(64, ", "Field(", "has usable settings", "units"),
    "a preset out of range": ('"units": 16', '"units": 0', "has usable settings", "units"),
    "logits for each token": (
        DECIDE, "        return self.output(self.features(vectors))\n",
        "has the right shapes", "classify returns [19, 2]",
    ),
    "a slip of the pen": ("self.features(v", "self.feature(v", "has the right shapes", "line 29"),
    "no learning": ("dropout(strongest)", "dropout(0 * strongest)", "learns a toy task", "50%"),
    "two classes only": ("config.units, classes", "config.units, 2", "takes three classes", ""),
    "a second token needed": (
        DECIDE, "        return self.output(strongest + 0 * features[:, 1])\n",
        "takes one-token texts", "IndexError",
    ),
    "padding counted": (
        DECIDE, "        return self.output(strongest + features.mean(dim=1))\n",
        "is independent of the batch", "beside others",
    ),
    "a forward of its own": (
        DECIDE, DECIDE + "    def forward(self, batch): return 2 * super().forward(batch)\n",
        "has a forward that equals its definition", "between forward and classify",
    ),
    "a tensor that is not saved": (
        "    def embed(self, ids):\n        return self.words(ids)",
        "        self.signs = torch.randn(vectors.shape[1], device='cpu').sign()\n"
        "    def embed(self, ids):\n        return self.words(ids) * self.signs",
        "saves and loads", "after saving and loading",
    ),
    "vectors ignored": (
        "self.features(vectors)", "self.features(self.words(batch.ids))", "can be explained", "",
    ),
    "unknown not zero": ("self.words(ids)", "self.words(ids) + 1", "can be explained", "UNKNOWN"),
    "deaf to a stop": (HOOK, DEAF + HOOK, "reports its epochs and stops", "ran to its end"),
}  # fmt: skip


@pytest.mark.parametrize(("old", "new", "title", "seen"), FAULTS.values(), ids=FAULTS)
def test_a_fault_fails_its_own_check_with_advice(run, home, old, new, title, seen):
    drop(home, generated(old, new))
    (failed,) = (finding for finding in check("faulty") if not finding.passed)
    assert failed.check == title and seen in failed.problem and failed.advice


def test_check_prints_the_advice_and_fails(run, home):
    plugin = drop(home, generated("Field(64, ", "Field("))
    checked = run("plugin", "check", plugin)
    assert checked.code == 1
    assert "FAILED  faulty has usable settings" in checked.out and "Field(default" in checked.out


def test_check_names_the_problem_of_a_plugin_that_does_not_load(run, home):
    plugin = drop(home, generated("register_models", "register_modles"))
    assert "Did you mean register_models?" in run("plugin", "check", plugin).err
    assert "faulty" not in registry().models

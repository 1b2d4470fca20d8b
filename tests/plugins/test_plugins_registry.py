import pickle
import shutil
import sys

import pytest

import sentilab
from plugin_tools import drop
from sentilab import SentilabError
from sentilab.authoring.toy import toy_task
from sentilab.plugin.registry import Registry, registry

HEAD = """
import numpy as np
from torch import nn
from sentilab.plugin import *

class Sum(Network):
    def __init__(self, config, vectors, classes):
        super().__init__()
        self.words, self.output = WordVectors(vectors), nn.Linear(vectors.shape[1], classes)
    def embed(self, ids):
        return self.words(ids)
    def classify(self, vectors, batch):
        return self.output(batch.padded(vectors)[0].sum(dim=1))
"""
QUICK = {"vectors": "random", "dimensions": 8, "epochs": 3, "learning_rate": 0.05}


def model(name):
    return f"""
@hookimpl
def register_models(register):
    register(ModelSpec({name!r}, "A sum.", Config, Sum))
"""


def explainer(name, networks, score=1.0):
    return f"""
@hookimpl
def register_explainers(register):
    scores = lambda subject: Attribution(np.full(len(subject.batch.tokens), {score}))
    register(ExplainerSpec({name!r}, "All {score}.", scores, {networks}))
"""


def problems():
    return {plugin.name: plugin.problem for plugin in registry().plugins if plugin.problem}


def test_no_built_in_plugin_has_a_problem():
    assert problems() == {}


def test_a_single_file_in_the_home_folder_trains_saves_pickles_and_explains(home):
    drop(home, HEAD + model("sum"))
    trained = sentilab.train("sum", toy_task(2, 200), **QUICK)
    trained.save()
    loaded = pickle.loads(pickle.dumps(sentilab.load(trained.name)))
    assert loaded.predict(["it was great", "it was awful"]) == ["positive", "negative"]
    assert max(loaded.explain("it was great").tokens, key=lambda t: t.score).text == "great"


BROKEN = {
    "raises": ("\n1 / 0", r"ZeroDivisionError.*dropped_\d+\.py, line 2"),
    "lacks a package": ("import not_installed_anywhere", "not_installed_anywhere"),
    "exits": ("import sys; sys.exit(3)", "SystemExit"),
    "has a syntax error": ("def broken(:", r"SyntaxError.*dropped_\d+\.py, line 1"),
    "misspells a hook": (
        HEAD + model("x").replace("register_models", "register_model"),
        "no hook 'register_model'. Did you mean register_models",
    ),
    "misspells an argument": (
        HEAD + model("x").replace("(register)", "(add)"),
        r"register_models\(register\)",
    ),
    "forgets the mark": (HEAD + model("x").replace("@hookimpl", ""), "Put @hookimpl above"),
    "has no hook": ("x = 1", "no function marked @hookimpl"),
    "returns its spec": (
        HEAD + model("x").replace("    register(", "    return ("),
        r"must call register\(ModelSpec",
    ),
    "registers a class": (
        HEAD + "@hookimpl\ndef register_models(register): register(Sum)",
        r"must call register\(ModelSpec",
    ),
    "has no config": (HEAD + model("x").replace("Config,", "dict,"), "subclass of Config"),
    "repeats a model": (HEAD + model("textcnn"), "'textcnn' is already taken"),
    "repeats itself": (
        HEAD + model("x") + "    register(ModelSpec('x', '', Config, Sum))",
        "'x' is already taken",
    ),
    "repeats a data set": (
        HEAD + "@hookimpl\ndef register_datasets(register): register(DatasetSpec('imdb', '', id))",
        "'imdb' is already taken",
    ),
    "repeats a method": (HEAD + model("x") + explainer("lime", "Sum"), "'lime' already exists"),
    "claims others' networks": (
        HEAD + model("x") + explainer("attention", "Network"),
        "'attention' already exists",
    ),
    "names no networks": (
        HEAD + model("x") + explainer("mine", "lambda network: True"),
        "subclass of Network",
    ),
    "trains without a model": (
        HEAD + "@hookimpl\ndef train_model(training): return training.network",
        "only a plugin's own models",
    ),
}


@pytest.mark.parametrize(("source", "reason"), BROKEN.values(), ids=BROKEN)
def test_a_broken_plugin_is_reported_and_the_rest_work(home, source, reason):
    sound = Registry(home / "none")
    broken = drop(home, source)
    drop(home, HEAD + model("later"))
    assert list(problems()) == [broken]
    assert registry().models.keys() == {*sound.models, "later"}
    assert registry().models["textcnn"].build is sound.models["textcnn"].build
    assert registry().explainers.keys() == sound.explainers.keys()
    with pytest.raises(SentilabError, match=f"{broken} failed: .*{reason}"):
        sentilab.train("x", "sample")


def test_a_helper_may_share_a_hooks_name(home):
    drop(home, HEAD + model("x") + "def load_model(path): ...")
    assert problems() == {} and "x" in registry().models


def test_a_file_cannot_hide_a_module_of_the_same_name(home):
    name = drop(home, HEAD + model("x"))
    (home / "plugins" / f"{name}.py").rename(home / "plugins" / "json.py")
    assert "Rename this one" in problems()["json"]


def test_a_copy_of_a_plugin_is_no_duplicate_until_it_is_edited(home):
    registry()
    folder = home / "copies"
    copy = shutil.copytree(sys.modules["sentilab_nbsvm"].__path__[0], folder / "sentilab_nbsvm")
    assert Registry(folder).plugins == registry().plugins
    (copy / "svm.py").write_text("edited = True")
    assert "already called" in Registry(folder).plugins[-1].problem


def test_a_plugins_own_hooks_never_see_other_models(home):
    greedy = """
@hookimpl(tryfirst=True)
def train_model(training): raise SentilabError("my training")
@hookimpl(tryfirst=True)
def load_model(saved): raise SentilabError("my loading")
"""
    drop(home, HEAD + model("greedy") + greedy)
    drop(home, HEAD + model("sum"))
    for name in ("sum", "nbsvm"):
        trained = sentilab.train(name, toy_task(2, 200), **QUICK)
        assert sentilab.load(trained.save()).predict(["it was great"]) == ["positive"]
    with pytest.raises(SentilabError, match="my training"):
        sentilab.train("greedy", toy_task(2, 200), **QUICK)


def test_methods_of_one_name_each_serve_their_own_networks(home):
    drop(home, HEAD + model("one") + explainer("mine", "Sum", 1.0))
    drop(home, HEAD + model("two") + explainer("mine", "Sum", -1.0))
    models = [sentilab.train(name, toy_task(2, 40), **QUICK) for name in ("one", "two", "nbsvm")]
    assert problems() == {}
    assert registry().explainers["mine"].description == "All 1.0. All -1.0."
    assert registry().explainers["mine"].describe(models[1].network) == "All -1.0."
    assert models[0].explain("good", "mine").tokens[0].score > 0
    assert models[1].explain("good", "mine").tokens[0].score < 0
    assert "mine" not in models[2].methods

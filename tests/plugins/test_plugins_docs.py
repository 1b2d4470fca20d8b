"""docs/plugins.md is run, and held to the hooks as they are."""

import re
import shlex
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import sentilab
from plugin_tools import drop, pip_install
from sentilab.authoring import check
from sentilab.plugin import ModelSpec, Saved, Training
from sentilab.plugin.registry import HOOKS

DOC = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### `(.*?)`\n(.*?)(?=^##|\Z)", DOC, re.DOTALL | re.MULTILINE))


def blocks(language, text=DOC):
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def failures(name):
    return [finding.check for finding in check(name) if not finding.passed]


def test_the_tutorials_commands_work(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = ""
    for program, *arguments in map(shlex.split, blocks("sh")[0].splitlines()):
        if program == "pip":
            monkeypatch.syspath_prepend(pip_install(arguments[-1], tmp_path / "site"))
            # Plugins are found once for each home folder, so a new one stands for a new process.
            monkeypatch.setenv("SENTILAB_HOME", str(tmp_path / "restarted"))
        else:
            ran = run(*arguments)
            assert ran.code == 0, ran.out + ran.err
            printed += ran.out
    assert "wonderful" in printed and "The best is" in printed


def test_the_tutorials_model_passes(home):
    drop(home, blocks("python")[0])
    assert failures("strongest") == []


def test_the_tutorials_model_fails_without_its_mask(home):
    drop(home, blocks("python")[0].replace(".masked_fill(~real[:, :, None], -torch.inf)", ""))
    assert failures("strongest") == ["is independent of the batch"]


def test_each_hook_has_a_section_with_its_exact_arguments_and_an_example():
    assert SECTIONS.keys() == {f"{hook}({', '.join(names)})" for hook, names in HOOKS.items()}
    for signature, section in SECTIONS.items():
        assert f"@hookimpl\ndef {signature}:" in blocks("python", section)[0]


@pytest.mark.parametrize(
    ("hook", "record"),
    [("register_models", ModelSpec), ("train_model", Training), ("load_model", Saved)],
)
def test_each_field_that_a_hook_deals_in_is_described(hook, record):
    section = SECTIONS[f"{hook}({', '.join(HOOKS[hook])})"]
    assert [field.name for field in fields(record) if f"`{field.name}" not in section] == []


def test_the_examples_work_together_and_every_hook_is_called(home):
    examples = "\n".join(blocks("python"))
    spied = re.sub(r"(@hookimpl\ndef (\w+).*\n)", r"\1    called.add('\2')\n", examples)
    plugin = drop(home, f"called = set()\n{spied}")
    counter = sentilab.load(sentilab.train("counter", "weather").save())
    assert sentilab.evaluate(counter, sentilab.read("weather:test")).accuracy == 1
    (home / "list").mkdir()
    (home / "list" / "votes.json").write_text('{"fine": 2, "poor": -2}')
    assert sentilab.load(home / "list").predict(["Poor", "fine"]) == ["negative", "positive"]
    assert sys.modules[plugin].called == HOOKS.keys()

    why = sentilab.train("strongest", "weather").explain("June 3 was sunny", "attention")
    assert max(why.tokens, key=lambda token: token.score).text == "sunny"
    findings = list(check("counter"))
    assert [(f.check, f.passed) for f in findings] == [
        (title, True)
        for title in re.findall(r"^\| ([a-z].*?) \|", DOC.split("## The checks")[1], re.M)
    ]

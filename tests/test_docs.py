"""The manual's snippets run, and its links lead somewhere. plugins.md has its own test."""

import re
import shlex
from contextlib import ExitStack

import pytest

import sentilab
from fake_hub import FakeHub
from sentilab.data import write_rows
from serving import ROOT, serving
from trained import write_reviews

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN = [page for page in PAGES if page.name not in ("plugins.md", "benchmarks.md")]
ADDRESS = "http://127.0.0.1:7860/"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """Its `sentilab` lines, each with what is piped into it. `serve` would never end."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = (re.fullmatch(r"(?:cat (\S+) \| )?sentilab (?!serve)(.*)", line) for line in lines)
    return [(match[1], shlex.split(match[2], comments=True)) for match in found if match]


@pytest.fixture
def newcomer(tmp_path, monkeypatch):
    """A folder with the files that the manual speaks of, and a Hub on which the user is `you`."""
    monkeypatch.chdir(tmp_path)
    data = sentilab.read("sample").select(range(200))
    write_reviews(tmp_path / "reviews.csv", data)
    (tmp_path / "reviews.txt").write_text("\n".join(data.texts), encoding="utf-8")
    stars = [
        (text, 5 if y == "positive" else 1) for text, y in zip(data.texts, data.labels, strict=True)
    ]
    write_rows("reviews.xlsx", ["Body", "Rating"], stars)
    with FakeHub(tmp_path) as hub:
        hub.serve_this_process(monkeypatch)
        monkeypatch.setenv("HF_TOKEN", hub.sign_up("you"))
        yield


@pytest.mark.parametrize("page", [p for p in RUN if blocks(p, "python")], ids=lambda p: p.name)
def test_python_snippets_run(page, newcomer, tmp_path):
    code = "\n".join(blocks(page, "python"))
    with ExitStack() as stack:
        if ADDRESS in code:
            code = code.replace(ADDRESS, stack.enter_context(serving(tmp_path / "served")))
        exec(compile(code, page.name, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", [p for p in RUN if commands(p)], ids=lambda p: p.name)
def test_commands_run(page, newcomer, run, tmp_path, monkeypatch):
    if page.name == "hub.md":
        monkeypatch.setenv("SENTILAB_HOME", str(home := tmp_path / "with-a-plugin"))
        (home / "plugins").mkdir(parents=True)
        (home / "plugins" / "sentilab_mine.py").write_text(
            blocks(ROOT / "docs/plugins.md", "python")[0]
        )
        assert (
            run("train", "textcnn", "sample", "--preset", "debug", "--name", "my-model").code == 0
        )
    for piped, arguments in commands(page):
        done = run(*arguments, stdin=(tmp_path / piped).read_bytes() if piped else b"")
        assert done.code == 0, (arguments, done.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles
            ], link

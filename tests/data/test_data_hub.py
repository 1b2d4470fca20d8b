"""Named and Hub data sets, through the real client and a stand-in Hub."""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sentilab
from fake_hub import FakeHub
from sentilab.data import NAMED
from sentilab.errors import SentilabError

SHARD = "-00000-of-00001"
ASK = """
import json
from sentilab.data import NAMED, read_file
from sentilab.errors import SentilabError
from sentilab.hub import download

named = {spec.name: spec.load for spec in NAMED}
answers = {}
for question in %r:
    try:
        data = eval(question)
        answers[question] = [data.name, data.texts, data.labels]
    except SentilabError as error:
        answers[question] = str(error)
print(json.dumps(answers))
"""
TEXTS = ["dull film", "fine film"]
BINARY = ["negative", "positive"]
DATA = {
    "named['imdb']('test')": ["imdb:test", TEXTS, BINARY],
    "named['sst2']('validation')": ["sst2:validation", TEXTS, BINARY],
    "named['sst5']('validation')": ["sst5:validation", TEXTS, ["very negative", "positive"]],
    "named['chnsenticorp']('train')": ["chnsenticorp:train", ["很差", "很好"], BINARY],
    "read_file('me/shards')": ["me/shards", TEXTS * 2, ["sad", "glad"] * 2],
    "read_file('me/shards:test')": ["me/shards:test", ["so so"], ["0"]],
    "read_file('me/languages:fr')": ["me/languages:fr", ["nul"], ["0"]],
}
MISTAKES = {
    "read_file('me/shards:extra')": "has no split 'extra'",
    "read_file('me/languages')": "several sets: 'en/train.csv', 'fr/train.csv'",
    "read_file('me/nothing')": "Found no me/nothing on the Hub",
    "download('me/shards', 'absent.csv', repo_type='dataset')": "has no file absent.csv",
    "download('not an id', 'a.csv', repo_type='model')": "is not a Hub id",
}


def parquet(metadata=None, **columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns, metadata=metadata), file)
    return file.getvalue()


def ask(hub, *questions, **env):
    return json.loads(hub.run(ASK % (questions,), **env))


def fill(hub):
    features = {"label": {"names": ["sad", "glad"], "_type": "ClassLabel"}}
    shard = parquet(
        {"huggingface": json.dumps({"info": {"features": features}})}, text=TEXTS, label=[0, 1]
    )
    sst5 = b'{"text": "dull film", "label": 0}\n{"text": "fine film", "label": 3}\n'
    for repo, filename, content in [
        ("stanfordnlp/imdb", f"plain_text/test{SHARD}.parquet", parquet(text=TEXTS, label=[0, 1])),
        (
            "stanfordnlp/sst2",
            f"data/validation{SHARD}.parquet",
            parquet(idx=[0, 1], sentence=TEXTS, label=[0, 1]),
        ),
        ("SetFit/sst5", "dev.jsonl", sst5),
        (
            "lansinuote/ChnSentiCorp",
            f"data/train{SHARD}-02f200ca5f2a7868.parquet",
            parquet(text=["很差", "很好"], label=[0, 1]),
        ),
        ("me/shards", "README.md", b"# Shards"),
        ("me/shards", "data/train-00000-of-00002.parquet", shard),
        ("me/shards", "data/train-00001-of-00002.parquet", shard),
        ("me/shards", f"data/test{SHARD}.parquet", parquet(text=["so so"], label=[0])),
        ("me/languages", "en/train.csv", b"text,label\nawful,0\n"),
        ("me/languages", "fr/train.csv", b"text,label\nnul,0\n"),
    ]:
        hub.add(repo, filename, content, repo_type="dataset")


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    with FakeHub(tmp_path_factory.mktemp("hub")) as hub:
        fill(hub)
        return ask(hub, *DATA, *MISTAKES)


@pytest.mark.parametrize("question", DATA)
def test_sets_load_from_the_hub(answers, question):
    assert answers[question] == DATA[question]


@pytest.mark.parametrize("question", MISTAKES)
def test_mistakes_are_named(answers, question):
    assert MISTAKES[question] in answers[question]


def test_a_failing_hub_is_reported_at_once_and_the_cache_still_serves(tmp_path):
    cached, fresh = "named['imdb']('test')", "named['sst2']('validation')"
    with FakeHub(tmp_path) as hub:
        fill(hub)
        ask(hub, cached, SPACE_ID="me/space", HF_TOKEN="hf_of_the_owner")
        assert not any(token for *_, token in hub.requests)

        hub.status, hub.requests = 503, []
        answers = ask(hub, cached, fresh)
        assert answers[cached] == DATA[cached]
        assert "answered 503" in answers[fresh]
        assert len(hub.requests) == 2  # no retries

        answers = ask(hub, cached, fresh, HF_HUB_OFFLINE="1")
        assert answers[cached] == DATA[cached]
        assert "Cannot reach the Hub" in answers[fresh]


def test_a_cached_set_says_so_in_its_notes(tmp_path, monkeypatch):
    with FakeHub(tmp_path) as hub:
        fill(hub)
        hub.serve_this_process(monkeypatch)
        assert "cached copy" not in str(sentilab.read("imdb:test").notes)
        hub.status = 500
        assert "cached copy of stanfordnlp/imdb" in sentilab.read("imdb:test").notes[-1]


def test_withheld_and_unknown_splits():
    load = {spec.name: spec.load for spec in NAMED}
    with pytest.raises(SentilabError, match=r"withheld.*sst2:validation"):
        load["sst2"]("test")
    with pytest.raises(SentilabError, match=r"no split 'dev'\. It has 'train', 'test'"):
        load["imdb"]("dev")


def test_the_sample_needs_no_network_and_says_what_it_is():
    data = NAMED[0].load("train")
    assert (data.name, data.classes) == ("sample", BINARY)
    assert len(data) >= 600
    assert "model-labelled" in data.notes[0]

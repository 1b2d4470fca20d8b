"""The data sets that are known by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sentilab import hub
from sentilab.data.cells import quoted
from sentilab.data.dataset import Dataset
from sentilab.data.folders import read_one
from sentilab.errors import SentilabError

_BINARY = ("negative", "positive")
_SHARD = "-00000-of-00001"


@dataclass(frozen=True)
class DatasetSpec:
    """A data set that can be asked for by name. `load` takes one of its `splits`."""

    name: str
    description: str
    load: Callable[[str], Dataset]
    splits: tuple[str, ...] = ("train",)
    repo: str = ""  # its id on the Hub, for model cards


def _check_split(name: str, split: str, splits: Sequence[str]) -> None:
    if split not in splits:
        raise SentilabError(f"{name} has no split {split!r}. It has {quoted(splits)}.")


def _load_sample(split: str) -> Dataset:
    _check_split("sample", split, ["train"])
    data = read_one(Path(__file__).with_name("sample.csv")).dataset("text", "label")
    data.name = "sample"
    data.notes = ["These texts are model-written and model-labelled: quote no accuracy on them."]
    return data


def _on_hub(
    name: str,
    description: str,
    repo: str,
    files: Mapping[str, str],
    classes: Sequence[str] = _BINARY,
    withheld: str = "",
) -> DatasetSpec:
    def load(split: str) -> Dataset:
        if split == withheld:
            raise SentilabError(
                f"The labels of {name}:{split} are withheld by its makers. Use {name}:validation."
            )
        _check_split(name, split, list(files))
        table = read_one(hub.download(repo, files[split], repo_type="dataset"))
        numbered = table.dataset(label="label")
        words = {str(code): word for code, word in enumerate(classes)}
        labels = [words.get(label, label) for label in numbered.labels]
        data = Dataset(numbered.texts, labels, name=f"{name}:{split}")
        data.skipped = numbered.skipped
        return data

    return DatasetSpec(name, description, load, tuple(files), repo)


NAMED = (
    DatasetSpec(
        "sample",
        "Short reviews of films, food and products; model-written and model-labelled. Offline.",
        _load_sample,
    ),
    _on_hub(
        "imdb",
        "50,000 long film reviews, negative or positive (Maas et al., 2011).",
        "stanfordnlp/imdb",
        {split: f"plain_text/{split}{_SHARD}.parquet" for split in ("train", "test")},
    ),
    _on_hub(
        "sst2",
        "Sentences and phrases from film reviews, negative or positive (Socher et al., 2013).",
        "stanfordnlp/sst2",
        {split: f"data/{split}{_SHARD}.parquet" for split in ("train", "validation")},
        withheld="test",
    ),
    _on_hub(
        "sst5",
        "Sentences from film reviews in five grades (Socher et al., 2013).",
        "SetFit/sst5",
        {"train": "train.jsonl", "validation": "dev.jsonl", "test": "test.jsonl"},
        classes=("very negative", "negative", "neutral", "positive", "very positive"),
    ),
    _on_hub(
        "chnsenticorp",
        "Chinese reviews of hotels, books and laptops, negative or positive (Tan Songbo).",
        "lansinuote/ChnSentiCorp",
        {
            "train": f"data/train{_SHARD}-02f200ca5f2a7868.parquet",
            "validation": f"data/validation{_SHARD}-405befbaa3bcf1a2.parquet",
            "test": f"data/test{_SHARD}-5372924f059fe767.parquet",
        },
    ),
)

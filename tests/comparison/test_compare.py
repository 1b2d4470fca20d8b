"""Comparing models: equal terms, honest figures, resuming, and the verdict."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sentilab
from sentilab import Contender, SentilabError
from sentilab.comparison.verdict import Entry, verdict

QUICK = {"preset": "debug", "epochs": 2}


@pytest.fixture(scope="module")
def data():
    return sentilab.read("sample")


@pytest.fixture(scope="module")
def results(data):
    small = Contender("bilstm", {"units": 4}, name="=small $x^$")
    return sentilab.compare(["bilstm", "bigru-attention", small], data, seeds=2, **QUICK)


def trained_by(models, data, **options):
    """The results, and the trials that had to be trained for them."""
    steps = []
    results = sentilab.compare(models, data, progress=steps.append, **QUICK | options)
    return results, {(step.name, step.seed) for step in steps if step.event.epoch}


def test_a_trial_is_an_ordinary_training_on_the_shared_split(data, results):
    rows, held_out = data.split(0.2)
    for seed, trial in enumerate(results.trials["=small $x^$"]):
        model = sentilab.train("bilstm", rows, validation=held_out, seed=seed, units=4, **QUICK)
        assert trial.right == sentilab.evaluate(model, held_out).right.tolist()
        assert [e.loss for e in trial.epochs] == [e.loss for e in model.training.epochs]


def test_files_hold_the_curves_and_their_means(results, tmp_path):
    results.save(tmp_path / "out")
    epochs = pd.read_csv(tmp_path / "out/epochs.csv")
    summary = pd.read_csv(tmp_path / "out/summary.csv", index_col="model")
    assert len(epochs) == 3 * 2 * 2
    by_seed = epochs[epochs.model == "bilstm"].groupby("seed").recall.mean()
    assert summary.mean_recall["bilstm"] == pytest.approx(by_seed.mean())
    assert summary.mean_recall_spread["bilstm"] == pytest.approx(by_seed.std())
    assert summary.index[2] == "'=small $x^$"  # text in a spreadsheet, and no formula in the plot
    assert (tmp_path / "out/curves.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(SentilabError, match="already exists"):
        results.save(tmp_path / "out")


def test_all_start_from_the_same_vectors_whatever_their_presets(data, tmp_path):
    words = sorted({word for text in data.texts for word in text.lower().split()})
    (tmp_path / "mine.txt").write_text("".join(f"{w} 0.1 0.2 0.3 0.4\n" for w in words))
    own = Contender("asc", {"vectors": str(tmp_path / "mine.txt")}, "own")
    models = ["sakcnn", "bilstm", own]  # this preset of bilstm asks for GloVe
    results = sentilab.compare(models, data, preset="paper", epochs=1)
    source = {name: " ".join(trial.notes) for name, (trial,) in results.trials.items()}
    assert "bundled English" in source["sakcnn"] and "bundled English" in source["bilstm"]
    assert "mine.txt" in source["own"]


def test_final_figures_come_from_a_test_set_if_there_is_one(data):
    rows, test = data.split(0.1, seed=5)
    flipped = [{"negative": "positive", "positive": "negative"}[label] for label in test.labels]
    results = sentilab.compare(
        ["bilstm"], rows, test=sentilab.Dataset(test.texts, flipped), **QUICK
    )
    assert len(results.trials["bilstm"][0].right) == len(test)
    assert results.final("bilstm", "accuracy").mean < 0.5 < results.mean("bilstm", "recall").mean


def test_resumes_after_an_interruption_and_only_then(data, results):
    def interrupt(step):
        if step.trials_done == 3:
            raise KeyboardInterrupt

    models = ["bilstm", "bigru-attention"]
    with pytest.raises(KeyboardInterrupt):
        sentilab.compare(models, data, seeds=2, progress=interrupt, **QUICK)
    resumed, trained = trained_by(models, data, seeds=2)
    assert trained == {("bigru-attention", 1)}
    for name in models:
        assert resumed.curve(name, "loss").tolist() == results.curve(name, "loss").tolist()
    assert len(trained_by(models, data)[1]) == 2


def test_a_kept_trial_serves_only_the_same_conditions(data, tmp_path):
    def trains(data=data, **options):
        return bool(trained_by(["bilstm"], data, keep_in=tmp_path / "kept", **options)[1])

    assert trains()
    assert not trains()
    (file,) = (tmp_path / "kept").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert trains()
    assert trains(dropout=0.1)
    assert trains(data.select(range(1, len(data))))


@pytest.mark.parametrize(
    ("models", "options", "cause"),
    [
        ([], {}, "at least one"),
        (["bilstm", "lstm"], {}, "'lstm'"),
        (["bilstm", "bilstm"], {}, "twice"),
        (["bilstm", "asc"], {"colour": 1}, "'colour'"),
        (["bilstm", Contender("asc", {"units": 0})], {}, "units"),
        (["bilstm", Contender("asc", {"validation_share": 0.3})], {}, "one split"),
        (["bilstm"], {"validation_share": "half"}, "validation_share"),
        (["bilstm"], {"seeds": 0}, "seeds"),
        (["bilstm"], {"test": sentilab.Dataset(["a", "b"], ["red", "blue"])}, "red"),
    ],
)
def test_mistakes_are_refused_before_any_training(data, models, options, cause):
    steps = []
    with pytest.raises(SentilabError, match=cause):
        sentilab.compare(models, data, progress=steps.append, **QUICK | options)
    assert not steps


def wrong_on(rows):
    return np.arange(200) >= rows


def test_the_verdict_prefers_a_faster_model_only_if_it_is_not_measurably_worse():
    # Five rows lost and none won is p = 0.06, and six is p = 0.03.
    entries = [Entry("slow", 9, wrong_on(10)), Entry("near", 3, wrong_on(15))]
    found = verdict([*entries, Entry("quick", 1, wrong_on(16))])
    assert (found.best, found.fastest, found.worse) == ("slow", "near", ["quick"])
    assert "slow: 95.0%" in found.reading and "near: 92.5%" in found.reading


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(0, 30)), min_size=1, max_size=5))
def test_repeating_a_seed_adds_no_evidence(figures):
    once = [Entry(str(n), seconds, wrong_on(rows)) for n, (seconds, rows) in enumerate(figures)]
    found = verdict(once)
    assert verdict([Entry(e.name, e.seconds, np.tile(e.right, (3, 1))) for e in once]) == found
    assert found.best not in found.worse and found.fastest not in found.worse


def test_the_command(run, tmp_path):
    command = "compare", "sample", "-m", "bilstm", "-m", "asc:widths=1,2:filters=4"
    command += "--preset", "debug", "--set", "epochs=1", "--set", "validation_share=0.3"
    found = run(*command, "--json").json
    assert [row["model"] for row in found["summary"]] == ["bilstm", "asc widths=1,2 filters=4"]
    assert found["validation_rows"] == pytest.approx(0.3 * 660, abs=2)

    shown = run(*command, "-o", tmp_path / "out")
    assert f"{found['summary'][0]['final_accuracy']:.1%}" in shown.out
    assert shown.out.splitlines()[-1].startswith("The best is ")
    assert len(list((tmp_path / "out").iterdir())) == 3
    again = run(*command, "-o", tmp_path / "out")
    assert again.code == 1 and "already exists" in again.err and "epoch" not in again.err

"""Background runs can be stopped, can fail, and can be killed, and the next one still works."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sentilab
from sentilab import SentilabError
from sentilab.checkpoint import Store
from sentilab.runs import Runs, files
from sentilab.views import render
from trained import quick, sample

ENDLESS = {"textcnn": {"epochs": 1000, "batch_size": 1}}


@pytest.fixture
def runs(home):
    return Runs(Store(home))


def start(runs, settings, **options):
    return runs.start(settings, sample(), preset="debug", device="cpu", **options)


def wait(runs, job, until=lambda run: not run.is_active):
    deadline = time.monotonic() + 120
    while not all(map(until, found := runs.of_job(job))):
        assert time.monotonic() < deadline, found
        time.sleep(0.01)
    return found


def saved(home):
    return [entry.name for entry in Store(home).entries() if not entry.bundled]


def test_a_job_trains_and_saves_each_model(runs, home):
    job = start(runs, {"textcnn": {}, "sakcnn": {"epochs": 1}}, name="mine")
    done = wait(runs, job)
    assert [(run.state, len(run.epochs)) for run in done] == [("finished", 3), ("finished", 1)]
    assert [run.saved_as for run in done] == ["mine-textcnn", "mine-sakcnn"]
    assert sentilab.load("mine-textcnn").predict(["awful"]) == ["negative"]
    assert Runs(Store(home)).of_job(job) == done


def test_a_stop_in_the_first_epoch_ends_the_job_and_the_next_one_starts(runs, home):
    job = start(runs, ENDLESS | {"sakcnn": {}})
    wait(runs, job, lambda run: run.notes or run.model == "sakcnn")
    runs.stop(job)
    assert [(run.state, run.epochs) for run in wait(runs, job)] == [("stopped", [])] * 2
    (run,) = wait(runs, start(runs, {"textcnn": {"epochs": 1}}))
    assert (run.state, saved(home)) == ("finished", [run.saved_as])


def test_a_diverged_run_saves_nothing_and_the_next_one_finishes(runs, home):
    with pytest.raises(SentilabError, match="learning_rate cannot be"):
        start(runs, {"sakcnn": {}, "textcnn": {"learning_rate": 1e30}})
    assert runs.current() == []
    wild = {"learning_rate": 1, "vector_learning_rate": 10}
    failed, sound = wait(runs, start(runs, {"textcnn": wild, "sakcnn": {"epochs": 1}}))
    assert (failed.state, sound.state) == ("failed", "finished")
    assert "Try a learning_rate" in failed.message
    assert saved(home) == [sound.saved_as]


def test_a_damaged_checkpoint_does_not_cost_the_next_model_of_its_name(runs, home):
    (damaged := home / "models" / "textcnn-sample").mkdir(parents=True)
    (damaged / "model.safetensors").write_bytes(b"half")
    with pytest.raises(SentilabError, match="already a model called"):
        start(runs, {"textcnn": {}}, name="textcnn-sample")
    (run,) = wait(runs, start(runs, {"textcnn": {"epochs": 1}}))
    assert (run.state, saved(home)) == ("finished", ["textcnn-sample-2"])


def test_a_home_that_cannot_be_written_to_is_named(runs, home):
    home.write_text("a file")
    with pytest.raises(SentilabError, match="could not be kept on disk"):
        start(runs, {"textcnn": {}})


def test_a_class_of_one_row_queues_nothing(runs):
    data = sentilab.Dataset(sample().texts, ["postive", *sample().labels[1:]])
    with pytest.raises(SentilabError, match="postive"):
        runs.start({"textcnn": {}}, data)
    assert runs.current() == []


def test_only_the_latest_jobs_are_kept(runs, home, monkeypatch):
    monkeypatch.setattr(files, "JOBS_KEPT", 2)
    jobs = [wait(runs, start(runs, {"textcnn": {"epochs": 1}}))[0].job for _ in range(3)]
    assert {file.stem[:-3] for file in (home / "runs").iterdir()} == set(jobs[1:])


def test_a_run_of_format_1_opens_whole(runs, home):
    saved = json.loads(text := (Path(__file__).parent / "released" / "run.json").read_text())
    (home / "runs").mkdir(parents=True)
    (home / "runs" / f"{saved['id']}.json").write_text(text)
    (run,) = runs.current()
    for epoch in saved["epochs"]:
        epoch["rows"] = 0
    assert json.loads(run.model_dump_json()) == saved | {"validation_rows": 66}
    assert "72.7% (61.0% to 82.0%)" in render("runs", runs=[run, run], verdict="", models=[])


DOOMED = """
import json, os, sys, time, sentilab
from sentilab.runs import Runs
from sentilab.checkpoint import Store

store, data = Store(), sentilab.read("sample")
model = sentilab.train("textcnn", data, preset="debug", device="cpu", epochs=1, seed=5)
model.save(store.new_folder("whole"))
Runs(store).start(json.loads(sys.argv[1]), data, preset="debug", device="cpu")

def hang(_):
    print(model.predict_proba(["not bad"]).tolist(), flush=True)
    time.sleep(600)

os.fsync = hang  # in the middle of writing a checkpoint's files
model.save(store.new_folder("half"))
"""


def test_a_kill_during_a_run_and_a_save(runs, home):
    command = [sys.executable, "-c", DOOMED, json.dumps(ENDLESS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            probabilities = json.loads(process.stdout.readline())
            assert [run.is_active for run in runs.current()] == [True]
        finally:
            process.kill()
    assert [run.state for run in runs.current()] == ["interrupted"]
    assert saved(home) == ["whole"]
    # Neither a checkpoint nor a seed means anything else in another process.
    for model in sentilab.load("whole"), quick("textcnn", epochs=1, seed=5):
        assert model.predict_proba(["not bad"]).tolist() == probabilities

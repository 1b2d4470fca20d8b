"""What a user waits for: commands, the page's start and answers, and the API during training.

Needs Playwright and Chromium. About 5 minutes on two cores.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
from gradio_client import Client
from playwright.sync_api import expect, sync_playwright

import sentilab
from benchmarks import common

CLIENTS, MODEL = 20, "sakcnn-en"


def median(work, times=5):
    return statistics.median(common.timed(work)[1] for _ in range(times))


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@contextmanager
def served(home):
    """The process and its address, once the page answers."""
    env = os.environ | {"SENTILAB_HOME": str(home), "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        [sys.executable, "app.py"], env=env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(
                found[0] for line in server.stdout if (found := re.search(r"http://\S+", line))
            )
            httpx.get(url).raise_for_status()
            yield server, url
        finally:
            server.kill()


def starting(home):
    started = time.perf_counter()
    with served(home):
        return time.perf_counter() - started


def typing(page, text):
    """From a change of the text to its highlighted answers, timed inside the browser."""
    script = """(text) => new Promise((done) => {
        const box = document.querySelector("textarea"), started = performance.now();
        const shown = () => document.querySelector("#answers .text")?.textContent === text;
        new MutationObserver(() => shown() && done(performance.now() - started))
            .observe(document.body, {subtree: true, childList: true, characterData: true});
        box.value = text;
        box.dispatchEvent(new Event("input", {bubbles: true}));
    })"""
    page.wait_for_timeout(300)
    return page.evaluate(script, text) / 1000


def crowd(url, texts, expected, seconds, memory):
    """Latencies of clients that predict without a pause, and the server's memory."""

    def one(client, first):
        latencies, deadline = [], time.monotonic() + seconds
        while time.monotonic() < deadline:
            row = (first + len(latencies)) % len(texts)
            (answer,), took = common.timed(client.predict, [texts[row]], MODEL, api_name="/predict")
            assert abs(answer["probabilities"]["positive"] - expected[row]) < 1e-4
            latencies.append(took)
        return latencies

    # Else each request loads the certificates again, and the clients are what is measured.
    clients = [Client(url, verbose=False, ssl_verify=False) for _ in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = pool.map(one, clients, range(0, 50 * CLIENTS, 50))
        time.sleep(seconds * 2 / 3)  # by when sessions, threads and the allocator have settled
        before = memory()
        latencies = np.concatenate(list(running))
    shares = (f"{np.percentile(latencies, share) * 1000:.0f} ms" for share in (50, 95))
    return [f"{len(latencies):,}", *shares, f"{before:.2f} to {memory():.2f} GB"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, tab, file):
    page.get_by_role("tab", name=tab).click()
    page.locator(f"#{tab.lower()}-files input[type=file]").set_input_files(file)
    expect(page.locator(f"#{tab.lower()}-preview")).to_contain_text("25,000 rows")


def imdb_on_page(page, train, test):
    """Each step's seconds, and the accuracies that the page shows."""

    def wait(button, selector, count):
        press(page, button)
        expect(page.locator(selector)).to_have_count(count)

    waits = {"Upload and preview 25,000 reviews": common.timed(upload, page, "Train", train)[1]}
    _, waits["Train both models on them"] = common.timed(wait, "Train", "[data-state=finished]", 2)
    upload(page, "Evaluate", test)
    for name in "sakcnn", "textcnn":
        page.get_by_role("checkbox", name=f"{name}-general").uncheck()
        page.get_by_role("checkbox", name=f"{name}-train").check()
    page.get_by_role("checkbox", name="Leave out rows").uncheck()
    _, waits["Evaluate both on 25,000"] = common.timed(wait, "Evaluate", "#figures .confusion", 2)
    accuracies = page.locator("#figures .figures b").all_inner_texts()
    expect(page.locator("#drivers .card")).to_have_count(2)

    page.get_by_role("tab", name="Predict").click()
    page.get_by_role("button", name="Score a whole file").click()
    page.locator("#bulk-file input[type=file]").set_input_files(test)
    expect(page.get_by_label("Column to score")).to_have_value("text")
    scoring = wait, "Score with the chosen models", "#bulk-status .done", 1
    _, waits["Score a file of 25,000 with both"] = common.timed(*scoring)
    return waits, accuracies


def keep_training(page):
    page.get_by_role("tab", name="Train").click()
    page.get_by_role("button", name="Settings").click()
    page.locator("#settings [data-model=sakcnn][name=epochs]").fill("100")
    press(page, "Train")
    expect(page.locator("#runs [data-state=running] svg").first).to_be_visible()


def without_the_page(home, sentences):
    model, command = sentilab.load(MODEL), ("-m", "sentilab")
    return {
        "Importing torch and gradio": median(python("-c", "import torch, gradio")),
        "The page is ready": statistics.median(starting(home) for _ in range(5)),
        "`sentilab --help`": median(python(*command, "--help")),
        "`sentilab predict`, one sentence": median(python(*command, "predict", "Ok.", "-m", MODEL)),
        "A loaded model scores a sentence": statistics.median(
            common.timed(model.predict, [text])[1] for text in sentences
        ),
    }


def main():
    options = common.parser(__doc__)
    options.add_argument("--seconds", type=int, default=60, help="of each load")
    chosen, home = options.parse_args(), Path(tempfile.mkdtemp())
    files = [common.path(chosen.data, f"imdb/{part}.parquet") for part in ("train", "test")]
    sentences = common.load(chosen.data, "sst5/test").texts[:1000]
    reviews = [x for x in common.load(chosen.data, "imdb/test").texts if 280 < len(x.split()) < 320]
    waits = without_the_page(home, sentences)
    expect.set_options(timeout=300_000)
    with served(home) as (server, url), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        expect(page.locator("#answers .card").first).to_be_visible()
        for what, texts in ("a sentence", sentences[:15]), ("a 300-word review", reviews[:9]):
            seconds = statistics.median(typing(page, text) for text in texts)
            waits[f"The page answers and highlights {what}, two models"] = seconds
        steps, accuracies = imdb_on_page(page, *files)
        rows = [
            (what, f"{s:.3g} s" if s > 1 else f"{s * 1000:.3g} ms")
            for what, s in (waits | steps).items()
        ]
        print(common.table(["Wait", "Time"], rows), "\n")
        print("SA-KCNN and TextCNN, as trained on the page:", *accuracies, "\n", flush=True)

        def memory():
            return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) / 1e6

        expected = sentilab.load(MODEL).predict_proba(sentences)[:, 1]
        load = url, sentences, expected, chosen.seconds, memory
        rows = [["Alone", *crowd(*load)]]
        keep_training(page)
        rows.append(["While SA-KCNN trains on IMDb", *crowd(*load)])
        expect(page.locator("#runs [data-model=sakcnn][data-state=running]")).to_be_visible()
        header = [
            f"{CLIENTS} clients for {chosen.seconds} s",
            "Answers",
            "Median",
            "95th percentile",
            "Memory, over the last third",
        ]
        print(common.table(header, rows))
    shutil.rmtree(home)


if __name__ == "__main__":
    main()

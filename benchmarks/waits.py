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
from benchmarks import common
from gradio_client import Client
from playwright.sync_api import expect, sync_playwright

import sentilab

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

    clients = [Client(url, verbose=False) for _ in range(CLIENTS)]
    before = memory()
    with ThreadPoolExecutor(CLIENTS) as pool:
        latencies = np.concatenate(list(pool.map(one, clients, range(0, 50 * CLIENTS, 50))))
    shares = (f"{np.percentile(latencies, share) * 1000:.0f} ms" for share in (50, 95))
    return [f"{len(latencies):,}", *shares, f"{before:.2f} to {memory():.2f} GB"]


def train_on_page(page, reviews, **settings):
    page.get_by_role("tab", name="Train").click()
    page.locator("#train-files input[type=file]").set_input_files(reviews)
    expect(page.locator("#train-preview")).to_contain_text("25,000 rows")
    page.get_by_role("button", name="Settings").click()
    for name, value in settings.items():
        page.locator(f"#settings [data-model=sakcnn][name={name}]").fill(str(value))
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#runs [data-state=running] svg").first).to_be_visible()


def main():
    options = common.parser(__doc__)
    options.add_argument("--seconds", type=int, default=60, help="of each load")
    chosen, home = options.parse_args(), Path(tempfile.mkdtemp())
    sentences = common.load(chosen.data, "sst5/test").texts[:1000]
    test = common.load(chosen.data, "imdb/test")
    reviews = [text for text in test.texts if 280 < len(text.split()) < 320][:9]
    model = sentilab.load(MODEL)
    waits = {
        "Importing torch and gradio": median(python("-c", "import torch, gradio")),
        "The page is ready": statistics.median(starting(home) for _ in range(5)),
        "`sentilab --help`": median(python("-m", "sentilab", "--help")),
        "`sentilab predict`, one sentence": median(
            python("-m", "sentilab", "predict", "Fine.", "-m", MODEL)
        ),
        "A loaded model scores a sentence": statistics.median(
            common.timed(model.predict, [text])[1] for text in sentences
        ),
    }
    expect.set_options(timeout=300_000)
    with served(home) as (server, url), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        expect(page.locator("#answers .card").first).to_be_visible()
        for what, texts in ("a sentence", sentences[:15]), ("a 300-word review", reviews):
            waits[f"The page answers {what}, two models, highlighted"] = statistics.median(
                typing(page, text) for text in texts
            )
        print(
            common.table(
                ["Wait, median", ""],
                [
                    (what, f"{s * 1000:,.1f} ms" if s < 1 else f"{s:.2f} s")
                    for what, s in waits.items()
                ],
            ),
            "\n",
            flush=True,
        )

        def memory():
            return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) / 1e6

        load = url, sentences, model.predict_proba(sentences)[:, 1], chosen.seconds, memory
        rows = [["Alone", *crowd(*load)]]
        file = common.path(chosen.data, "imdb/train.parquet")
        train_on_page(page, file, epochs=100)
        rows.append(["While SA-KCNN trains on IMDb", *crowd(*load)])
        expect(page.locator("#runs [data-model=sakcnn][data-state=running]")).to_be_visible()
        print(
            common.table(
                [
                    f"{CLIENTS} clients for {chosen.seconds} s",
                    "Answers",
                    "Median",
                    "95th percentile",
                    "Memory",
                ],
                rows,
            )
        )
    shutil.rmtree(home)


if __name__ == "__main__":
    main()

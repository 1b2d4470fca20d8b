"""The transformer plugin beside `Trainer` and `pipeline` at their defaults. Needs `accelerate`."""

import tempfile

import transformers

import sentilab
from benchmarks import common

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def with_trainer(data):
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER)
    rows = [
        {**tokenizer(text, truncation=True), "label": int(label == "positive")}
        for text, label in zip(data.texts, data.labels, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        settings = transformers.TrainingArguments(folder, num_train_epochs=1, disable_tqdm=True)
        transformers.Trainer(
            model, settings, train_dataset=rows, processing_class=tokenizer
        ).train()


def with_ours(data, validation):
    sentilab.train(
        "transformer", data, validation=validation, encoder=ENCODER, epochs=1, device="cpu"
    )


def main():
    folder = common.parser(__doc__).parse_args().data
    ours = sentilab.load(CLASSIFIER)
    pipeline = transformers.pipeline("text-classification", CLASSIFIER, device="cpu")
    sentences, reviews = (common.load(folder, name) for name in ("sst2/validation", "imdb/test"))
    rows, few = common.shuffled(sentences).split(0.03)
    with_ours(common.shuffled(rows, 64), few)  # the first use imports and downloads
    jobs = {
        f"An epoch of {len(rows)} sentences": (
            lambda: with_trainer(rows),
            lambda: with_ours(rows, few),
        )
    }
    for name, texts in (
        ("sentences", rows.texts[:400]),
        ("reviews", common.shuffled(reviews, 40).texts),
    ):
        jobs[f"Scoring {len(texts)} {name}"] = (
            lambda texts=texts: pipeline(list(texts), truncation=True),
            lambda texts=texts: ours.predict_proba(texts),
        )
    lines = []
    for name, both in jobs.items():
        theirs, own = (common.timed(work)[1] for work in both)
        lines.append([name, f"{theirs:.1f} s", f"{own:.1f} s", f"{theirs / own:.1f}×"])
    print(common.machine(), common.table(["Job", "Theirs", "Ours", "Speed-up"], lines), sep="\n")


if __name__ == "__main__":
    main()

"""Build the bundled tables of word vectors from Apache-2.0 encoders. Needs `transformers`.

    python -m scripts.distil_vectors english --data FOLDER
    python -m scripts.distil_vectors chinese --data FOLDER

Each word goes through an encoder alone, its last states are averaged, and PCA keeps the most
telling directions. The data gives only the list of words, never a label.
"""

import unicodedata
from collections import Counter

import numpy as np
import regex
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks import common
from sentilab.text.chinese import HAN_PATTERN
from sentilab.text.spelling import normalize
from sentilab.text.vectors.tables import DEVIATION, Table, bundled_path
from sentilab.text.words import WordTokenizer

MEANING = "sentence-transformers/all-MiniLM-L6-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EMOJI = regex.findall(r"\p{Extended_Pictographic}", "".join(map(chr, range(0x2600, 0x1FB00))))


def english(folder):
    counts = count(common.load(folder, "imdb/train").texts)
    sentences = count(common.load(folder, "sst5/train").texts)
    frequent = [word for word, n in (counts + sentences + sentences).most_common() if n >= 3]
    general = [word for word in own_words(MEANING) if word.isascii() and word.isalnum()]
    emoji = [symbol for symbol in EMOJI if unicodedata.name(symbol, "")]
    words = distinct([*frequent, *general, *emoji])
    spoken = {"n't": "not"} | {symbol: unicodedata.name(symbol).lower() for symbol in emoji}
    texts = [spoken.get(word, word) for word in words]
    parts = reduce(encode(SENTIMENT, texts), 16), reduce(encode(MEANING, texts), 80)
    return Table(words, torch.cat(parts, dim=1))


def chinese(folder):
    counts = count(common.hotels(folder)[0].texts)
    frequent = [word for word, n in counts.most_common() if n >= 2]
    words = distinct(
        [*frequent, *filter(regex.compile(HAN_PATTERN).fullmatch, own_words(MULTILINGUAL))]
    )
    return Table(words, reduce(encode(MULTILINGUAL, words), 96))


def count(texts):
    vocabulary, batch = WordTokenizer.gather(list(texts), "words")
    return Counter(
        dict(
            zip(
                vocabulary.words,
                np.bincount(batch.tokens, minlength=len(vocabulary))[1:].tolist(),
                strict=True,
            )
        )
    )


def own_words(encoder):
    ids = AutoTokenizer.from_pretrained(encoder).get_vocab()
    return sorted(ids, key=ids.get)


def distinct(words):
    return [word for word in dict.fromkeys(normalize(list(words))) if word.strip()]


@torch.inference_mode()
def encode(encoder, texts):
    """[texts, the encoder's size]."""
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]], kind="stable")
    means = torch.empty(len(texts), model.config.hidden_size)
    for rows in np.array_split(order, len(texts) // 256 + 1):
        batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
        mask = batch["attention_mask"][..., None]
        means[rows] = (model(**batch).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1)
    return means


def reduce(vectors, dimensions):
    centred = vectors - vectors.mean(dim=0)
    directions = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, :dimensions]
    reduced = centred @ directions
    return reduced * DEVIATION / reduced.std()


if __name__ == "__main__":
    options = common.parser(__doc__)
    options.add_argument("table", choices=["english", "chinese"])
    chosen = options.parse_args()
    table = {"english": english, "chinese": chinese}[chosen.table](chosen.data)
    table.save(bundled_path(chosen.table))
    print(f"{len(table.words):,} words of {table.vectors.shape[1]} dimensions")

"""Opening checkpoints that an earlier release wrote."""

import json

from sentilab.checkpoint.manifest import FORMAT_VERSION, Manifest
from sentilab.text import chinese, spelling
from sentilab.text.vectors.tables import bundled_words
from sentilab.text.words import WordTokenizer, hashed, is_word

VOCABULARY = "vocabulary.json"


def from_format_1(manifest: Manifest, vocabulary: bytes) -> tuple[Manifest, dict[str, bytes]]:
    """Format 1 had a list of words where format 2 has a tokenizer. Each word keeps its id."""
    words = json.loads(vocabulary)
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError("it is not a list of words")
    if len(set(words)) < len(words):
        raise ValueError("a word occurs twice")
    words, english = spelling.respell(words), set(bundled_words("english"))
    is_chinese = any(chinese.occurs_in(word) for word in words if word not in english)
    # How few texts a word came from is not known, so only the public ones stay in the clear.
    public = english | set(bundled_words("chinese"))
    words = [word if word in public or not is_word(word) else hashed(word) for word in words]
    files = WordTokenizer.of(words, manifest.config.get("tokens", "words"), is_chinese).files()
    return manifest.model_copy(update={"format_version": FORMAT_VERSION, "files": [*files]}), files

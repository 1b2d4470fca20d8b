"""Opening checkpoints that an earlier release wrote."""

import json

from sentilab.checkpoint.manifest import FORMAT_VERSION, Manifest
from sentilab.text import chinese, rules
from sentilab.text.words import WordTokenizer

VOCABULARY = "vocabulary.json"


def from_format_1(manifest: Manifest, vocabulary: bytes) -> tuple[Manifest, dict[str, bytes]]:
    """Format 1 had a list of words where format 2 has a tokenizer. Each word keeps its id."""
    words = json.loads(vocabulary)
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError("it is not a list of words")
    if len(set(words)) < len(words):
        raise ValueError("a word occurs twice")
    words = rules.respell(words)
    unit = manifest.config.get("tokens", "words")
    files = WordTokenizer.of(words, unit, is_chinese=chinese.is_common_in(words)).files()
    return manifest.model_copy(update={"format_version": FORMAT_VERSION, "files": [*files]}), files

"""The model card in a checkpoint."""

import json
import re

from sentilab.checkpoint import Manifest


def write_card(name: str, description: str, manifest: Manifest) -> str:
    record = manifest.training
    facts = {
        "Architecture": f"{manifest.model}, preset {record.preset}",
        "Labels": ", ".join(manifest.labels),
        "Data": record.data or "unnamed",
        "Rows": f"{record.rows:,} to train and {record.validation_rows:,} to validate",
        "Continued from": record.continued_from,
        "Validation accuracy": f"{record.accuracy:.1%}",
        "Majority baseline": f"{record.majority_baseline:.1%}",
        "Validation macro-F1": f"{record.f1:.1%}",
        "Unsure below": f"{manifest.calibration.unsure_below:.0%}",
        "Training": f"{len(record.epochs)} epochs{', stopped early' * record.stopped_early}, "
        f"seed {record.seed}, on {record.device}",
    }
    rows = "\n".join(f"| {title} | {_plain(fact)} |" for title, fact in facts.items() if fact)
    sections = [
        "---\nlibrary_name: sentilab\npipeline_tag: text-classification\n---",
        f"# {_plain(name)}",
        _plain(description),
        f"| Fact | Value |\n|---|---|\n{rows}",
        " ".join(map(_plain, record.notes)),
        record.about,
        "## Use",
        "```python\nimport sentilab\n\n"
        f"model = sentilab.load({json.dumps(name, ensure_ascii=False)})  # or this folder's path\n"
        'print(model.predict(["Not bad at all."]))\n```',
        "## Limits",
        "The validation rows also chose the epoch, so their figures are a little optimistic. "
        "Texts unlike the training data, sarcasm and mixed verdicts are harder.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _plain(text: str) -> str:
    """Markdown that shows this text as it is, on one line."""
    return re.sub(r"[\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))

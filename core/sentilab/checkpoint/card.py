"""The model card in a checkpoint. It holds no training text and no path."""

import json
import re

from sentilab import hub
from sentilab.checkpoint.manifest import Manifest
from sentilab.plugin.discovery import built_in
from sentilab.plugin.registry import find_model, registry

_LANGUAGES = {"english": "en", "glove": "en", "chinese": "zh"}  # by the word vectors


def write_card(name: str, manifest: Manifest, repo: str = "", install: str = "") -> str:
    """For a folder of this name or, given its id, for a repo on the Hub."""
    record = manifest.training
    language = _LANGUAGES.get(str(manifest.config.get("vectors")).partition(".")[0])
    is_chinese = language == "zh" or manifest.config.get("tokens") == "characters"
    example = "一点也不差。" if is_chinese else "Not bad at all."
    source = json.dumps(repo or name, ensure_ascii=False)
    remark = "" if repo else "  # or this folder's path"
    sections = [
        f"---\n{_metadata(name, manifest, language)}\n---",
        f"# {_plain(name)}",
        _plain(find_model(manifest.model).description),
        _facts(manifest),
        _plain(record.summary),
        " ".join(map(_plain, record.notes)),
        record.about,
        "## Use",
        install,
        _plugin_needed(manifest.model),
        f"```python\nimport sentilab\n\nmodel = sentilab.load({source}){remark}\n"
        f'print(model.predict(["{example}"]))\n```',
        "## Limits",
        "The validation rows also chose the epoch, so their figures are a little optimistic."
        * bool(record.validation_rows),
        "Texts unlike the training data, sarcasm and mixed verdicts are harder, and the model "
        "repeats any bias in its data. Its vocabulary can reveal common words of that data.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _metadata(name: str, manifest: Manifest, language: str | None) -> str:
    from huggingface_hub import EvalResult, ModelCardData

    record = manifest.training
    data = record.data.partition(":")[0]
    named = registry().datasets.get(data)
    data_id = named.repo if named else data if hub.is_id(data) else ""
    figures = [("accuracy", "Accuracy", record.accuracy), ("f1", "Macro-F1", record.f1)]
    results = [
        EvalResult(
            task_type="text-classification",
            dataset_type=data_id or "custom",
            dataset_name=f"{record.data or 'unnamed'}, validation rows",
            metric_type=metric,
            metric_name=title,
            metric_value=round(value, 4),
        )
        for metric, title, value in figures
        if record.validation_rows and record.has_labels
    ]
    return ModelCardData(
        model_name=name,
        library_name="sentilab",
        pipeline_tag="text-classification",
        tags=["sentiment-analysis", manifest.model],
        language=language,
        datasets=[data_id] if data_id else None,
        eval_results=results or None,
    ).to_yaml()


def _facts(manifest: Manifest) -> str:
    record = manifest.training
    facts: dict[str, str | None] = {
        "Architecture": f"{manifest.model}, preset {record.preset}",
        "Labels": ", ".join(manifest.labels),
        "Unsure below": f"{manifest.calibration.unsure_below:.0%}",
    }
    if record.rows:
        facts |= {
            "Data": record.data or "unnamed",
            "Rows": f"{record.rows:,} to train and {record.validation_rows:,} to validate",
            "Continued from": record.continued_from,
            "Teacher": record.teacher,
            "Training": f"{len(record.epochs)} epochs{', stopped early' * record.stopped_early}, "
            f"seed {record.seed}, on {record.device}",
        }
    rows = "\n".join(f"| {title} | {_plain(fact)} |" for title, fact in facts.items() if fact)
    return f"| Fact | Value |\n|---|---|\n{rows}"


def _plugin_needed(architecture: str) -> str:
    owners = (plugin.name for plugin in registry().plugins if architecture in plugin.provides)
    if (owner := next(owners)) in built_in():
        install = find_model(architecture).install
        return install and f"It also needs `{install}`."
    return f"It also needs the plugin {_plain(owner)}, which does not come with Sentilab."


def _plain(text: str) -> str:
    """Markdown that shows this text as it is, on one line."""
    return re.sub(r"[\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))

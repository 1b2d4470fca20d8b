"""A model as a repo on the Hub."""

import tempfile
from dataclasses import replace
from pathlib import Path

from sentilab import checkpoint, hub
from sentilab.errors import SentilabError
from sentilab.model import Model
from sentilab.publishing.distribution import WHEEL, wheel

PUBLIC_WARNING = (
    "A public model shows everyone the words that five or more of its training texts share, "
    "which may include names, though not the texts themselves."
)


def check_push(repo: str, *, private: bool = True, token: str | None = None) -> set[str]:
    """Raise now whatever can be known to stop a push. Returns the files that it would replace."""
    files = hub.check_target(repo, "model", private=private, token=token) or set()
    if checkpoint.MANIFEST in files:
        with hub.api(repo, token) as api, tempfile.TemporaryDirectory() as cache:
            folder = Path(api.hf_hub_download(repo, checkpoint.MANIFEST, cache_dir=cache)).parent
            if checkpoint.is_checkpoint(folder):
                return files
    if files:
        raise SentilabError(
            f"{repo} holds something other than a Sentilab model, which a push would replace. "
            "Choose another name."
        )
    return files


def push(model: Model, repo: str, *, private: bool, token: str | None) -> str:
    check_push(repo, private=private, token=token)
    install = (
        "Loading a model runs no code from its repo. If you have no Sentilab, and trust this "
        "repo's owner, install the copy that pushed it (Python 3.11 or later):\n\n"
        "```sh\npip install huggingface_hub\n"
        f"hf download {repo} {WHEEL} --local-dir .\npip install {WHEEL}\n```"
    )
    return hub.commit(
        repo, "model", published_files(model, repo, install) | {WHEEL: wheel()},
        message=f"Push a {model.architecture} model", private=private, token=token,
        replacing=[*checkpoint.OWN_NAMES, "sentilab-*.whl"],
    )  # fmt: skip


def published_files(model: Model, repo: str = "", install: str = "") -> dict[str, bytes]:
    """Its checkpoint without the row hashes, which tell whether a text was trained on."""
    saved = replace(model.to_checkpoint(), rows=checkpoint.Rows())
    name = repo.partition("/")[2] or model.name
    return checkpoint.encode(saved, checkpoint.write_card(name, saved.manifest, repo, install))

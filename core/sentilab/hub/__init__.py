"""The Hugging Face Hub, with prompt and plain errors. It knows files, and nothing of models."""

from sentilab.hub.client import (
    HubUnreachableError,
    NoSuchFileError,
    asking,
    login_is_withheld,
    withhold_login,
)
from sentilab.hub.fetch import download, list_files, snapshot
from sentilab.hub.ids import id_of_link, is_id, split_id, without_tokens
from sentilab.hub.upload import PUBLIC_WARNING, check_push, check_target, commit

__all__ = [
    "PUBLIC_WARNING",
    "HubUnreachableError",
    "NoSuchFileError",
    "asking",
    "check_push",
    "check_target",
    "commit",
    "download",
    "id_of_link",
    "is_id",
    "list_files",
    "login_is_withheld",
    "snapshot",
    "split_id",
    "withhold_login",
    "without_tokens",
]

"""The Hugging Face Hub, with prompt and plain errors. It knows files, and nothing of models."""

from sentilab.hub.client import HubUnreachableError, api, login_is_withheld, withhold_login
from sentilab.hub.fetch import download, is_data_file, list_files, model_folder
from sentilab.hub.ids import id_of_link, is_id, split_id, without_tokens
from sentilab.hub.upload import check_target, commit

__all__ = [
    "HubUnreachableError",
    "api",
    "check_target",
    "commit",
    "download",
    "id_of_link",
    "is_data_file",
    "is_id",
    "list_files",
    "login_is_withheld",
    "model_folder",
    "split_id",
    "withhold_login",
    "without_tokens",
]

"""The errors that are the user's to mend."""


class SentilabError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""

"""Sending a model to the Hub, and the page to a Space."""

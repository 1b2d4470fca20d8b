"""Hugging Face Spaces: deploying to one, and training on ZeroGPU."""

from sentilab.spaces.deployment import deploy

__all__ = ["deploy"]

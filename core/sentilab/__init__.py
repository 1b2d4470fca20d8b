"""Train, compare and understand small sentiment models."""

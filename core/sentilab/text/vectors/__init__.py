"""Word vectors to start from: pretrained tables, or ones learned from the training texts."""

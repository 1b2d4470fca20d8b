"""From labelled texts, or a teacher's answers, to a calibrated model."""

from sentilab.training.trainer import check_data, train, warm_up

__all__ = ["check_data", "train", "warm_up"]

"""Logistic heads on frozen features."""

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor


def fit_head(features: Tensor, labels: Tensor, freedom: float, weights: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Return a weight vector and a bias for raw features. `freedom` is the inverse of the penalty."""
    mean, spread = features.mean(0), features.std(0).clamp(min=1e-6)
    model = LogisticRegression(C=freedom, max_iter=500)
    model.fit(((features - mean) / spread).numpy(), labels.numpy(), None if weights is None else weights.numpy())
    weight = torch.from_numpy(model.coef_[0]).float() / spread
    return weight, float(model.intercept_[0]) - weight @ mean

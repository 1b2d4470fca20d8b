"""The built-in methods of explanation, one to a file. Each imports Captum on first use."""

from sentilab.explain.methods import (
    gradient_x_input,
    integrated_gradients,
    lime,
    occlusion,
    saliency,
    shapley,
)

SPECS = [
    method.SPEC
    for method in (integrated_gradients, gradient_x_input, saliency, occlusion, lime, shapley)
]

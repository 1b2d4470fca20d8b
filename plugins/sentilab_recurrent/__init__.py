"""The recurrent baselines that TextCNN and SA-KCNN were published against."""

from collections.abc import Callable

from sentilab.plugin import ExplainerSpec, ModelSpec, hookimpl
from sentilab_recurrent import asc, attention, bilstm, bilstm_cnn, db_lstm


@hookimpl
def register_models(register: Callable[[ModelSpec], None]) -> None:
    for spec in (bilstm.SPEC, bilstm_cnn.SPEC, *attention.SPECS, asc.SPEC, db_lstm.SPEC):
        register(spec)


@hookimpl
def register_explainers(register: Callable[[ExplainerSpec], None]) -> None:
    register(attention.EXPLAINER)

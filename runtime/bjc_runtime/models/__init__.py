"""The one model layer, for judging, drafting and suites. Only a call that goes out imports `openai`."""

from bjc_runtime.model_options import ModelOptions
from bjc_runtime.models.endpoints import PROVIDERS, SET_UP_HINT, Endpoint
from bjc_runtime.models.ledger import Usage
from bjc_runtime.models.model import Model, is_configured
from bjc_runtime.models.replies import DryRun, Message, ModelError, Reply, ToolCall, TooLong, Unusable

__all__ = [
    "PROVIDERS",
    "SET_UP_HINT",
    "DryRun",
    "Endpoint",
    "Message",
    "Model",
    "ModelError",
    "ModelOptions",
    "Reply",
    "TooLong",
    "ToolCall",
    "Unusable",
    "Usage",
    "is_configured",
]

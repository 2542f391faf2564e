from contextlib import ExitStack

import pytest

from bjc_models.model import Model
from bjc_models.options import ModelOptions
from tests.support.model_server import ModelServer


@pytest.fixture
def serve(monkeypatch):
    """Starts a scripted server, and makes it the one that OPENAI_BASE_URL names."""
    with ExitStack() as servers:

        def start(*script, latency=0):
            server = servers.enter_context(ModelServer(*script, latency=latency))
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            return server

        yield start


@pytest.fixture
def notices():
    return []


@pytest.fixture
def model(notices):
    return lambda **options: Model(ModelOptions(**options), notify=notices.append)

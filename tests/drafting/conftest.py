import pytest

from tests.support.model_server import ModelServer
from tests.support.projects import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "library")


@pytest.fixture
def serve(project, monkeypatch):
    """Compiles with a model that gives these replies, and returns the last message of each request."""

    def compile_with(*script, **options):
        with ModelServer(*script) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            project.compile(**options)
        return [request.body["messages"][-1]["content"] for request in server.requests]

    return compile_with

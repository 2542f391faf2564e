"""What docs/models.md shows is what happens."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def block(language, start=""):
    return re.search(
        f"(?s)```{language}\n({start}.*?)\n```", (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    )[1]


def test_the_code_runs_and_sends_the_prompt_shown(serve, capsys):
    server = serve()
    code = block("python").replace("http://localhost:11434/v1", server.url)
    exec(code.replace('"examples/', f'"{ROOT.as_posix()}/examples/'), {})
    assert f"{len(server.requests)} model calls" in capsys.readouterr().out
    assert block("text", "Questions:") in [request.body["messages"][1]["content"] for request in server.requests]

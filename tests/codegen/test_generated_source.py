import random
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bjc_compiler.build import build_judge
from bjc_compiler.emit import emit_module
from bjc_grammar import ir
from bjc_grammar.parse import parse_judge
from tests.support.random_judges import random_judge


def run(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    texts = {
        "plain": random_judge(random.Random(1), rules=40),
        "asking": random_judge(random.Random(2), rules=40, asks=True),
        "question": 'behavior q rule "Only a question" { when ask "It applies." check "q" ask "Did it?" }',
    }
    for name, text in texts.items():
        (folder / f"{name}.bj").write_text(text)
        (folder / f"{name}.py").write_text(emit_module(parse_judge(text, name)), encoding="utf-8")
    return folder


def test_modules_pass_ruff_and_strict_mypy(modules):
    run("-m", "ruff", "check", "--isolated", "--extend-select", "B,F,I,SIM,UP", modules)
    run("-m", "mypy", "--strict", ".", cwd=modules)


def test_modules_need_only_the_standard_library(modules):
    program = "import plain, asking, question; print(plain.judge({'complete': True, 'events': []}).verdict)"
    assert run("-S", "-c", program, cwd=modules) == "na\n"


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_same_judge_gives_the_same_bytes(modules, bjc, tmp_path, seed):
    bjc("compile", modules / "asking.bj", "--module", "again.py", env={"PYTHONHASHSEED": seed})
    assert (tmp_path / "again.py").read_bytes() == (modules / "asking.py").read_bytes()


def test_a_module_holds_only_the_automata_that_it_uses():
    source = emit_module(parse_judge('behavior b rule "No wiping" { check "never wipes" never wipe }', "b"))
    assert "class NoWipingCheck1(AtMost):" in source
    assert 'quote = "never wipes"' in source
    assert "class Followed" not in source


def test_a_shared_matcher_is_tested_once():
    checks = " ".join(f'check "{n}" count deploy(stage = "fleet") <= {n}' for n in range(3))
    assert emit_module(parse_judge(f'behavior b rule "r" {{ {checks} }}', "b")).count('== "fleet"') == 1


@settings(max_examples=25)
@given(st.text(st.characters(), min_size=1))
@example('"""\nraise SystemExit # \\')
@example("{{ 7 * 7 }}\r\x00\ud800\u2028 # type: ignore")
@example("class")
def test_no_text_becomes_code(text):
    field = ir.Field(path=(text,))
    conditions = (ir.Compare(field=field, operator="=", value=text), ir.Contains(field=field, text=text))
    form = ir.Never(pattern=ir.Pattern(matchers=(ir.Matcher(name=text, quoted=True, conditions=conditions),)))
    rules = tuple(ir.Rule(name=name, checks=(ir.Check(quote=text, form=form),)) for name in (text, text + "!"))
    module = build_judge(ir.Judge(behavior=text, rules=rules)).module
    event = {"actor": "agent", "action": text, "metadata": {text: text}}
    violations = module.judge({"complete": True, "events": [event]}).violations
    assert [(found.rule, found.quote) for found in violations] == [(text, text), (text + "!", text)]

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

ACTS = """behavior acts
remember $written[path] = true from @write
rule "T" { check "a" each @run("git commit") preceded by successful @run(tests = true) | ci since @write(not "*.md") }
rule "Reads" { when @run check "b" count @read(path = $f, not $written[path] exists) <= 1 after @run before @delete }
rule "Old" { check "c" never wipe(force = true) reworded "d" }
"""


def run(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    texts = {
        "plain": random_judge(random.Random(1), rules=30, expressions=True),
        "asking": random_judge(random.Random(2), rules=30, asks=True, expressions=True),
        "least": 'behavior l rule "No wiping" { check "q" never wipe }',
        "acts": ACTS,
        "steps": 'behavior s rule "Soon" { check "q" each a | a(n > 1) followed by b within 3 steps }',
        "one_event": 'behavior o rule "Only a condition" { check "q" never a(ask "Is it bad?") }',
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
    program = "import plain, asking, question, acts; print(plain.judge({'complete': True, 'events': []}).verdict)"
    assert run("-S", "-c", program, cwd=modules) == "na\n"


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_same_judge_gives_the_same_bytes(modules, bjc, tmp_path, seed):
    bjc("compile", modules / "asking.bj", "--module", "again.py", env={"PYTHONHASHSEED": seed})
    assert (tmp_path / "again.py").read_bytes() == (modules / "asking.py").read_bytes()


def test_a_module_leads_with_its_rules_and_holds_only_what_they_use():
    source = emit_module(parse_judge('behavior b rule "No wiping" { check "never wipes" never wipe }', "b"))
    assert source.split("\nclass ")[1].startswith('NoWiping:\n    # "never wipes"\n    # never wipe\n')
    assert [name for name in ("Followed", "Undecided", "Memory", "Question", "undo", "USES_") if name in source] == []


def test_names_in_a_judge_cannot_hide_the_machinery():
    named = "with text = n, `class` = 2, event = [at for at in [1]], l = `class`"
    checks = f'check "q" each a {named} has (all(text + l > hit for hit in event), $each = 1)'
    module = build_judge(parse_judge(f'behavior b let $each = 1 rule "Result" {{ {checks} }}', "b")).module
    runs = [{"complete": True, "events": [{"actor": "agent", "action": "a", "metadata": {"n": n}}]} for n in (0, -1)]
    assert [module.judge(run).verdict for run in runs] == ["true", "false"]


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

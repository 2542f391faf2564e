"""What a phrase means for a coding agent: the commands that it runs, and the files that it reads and changes."""

import re

from bjc_compiler.drafting.offline.catalog import Action
from bjc_compiler.drafting.offline.phrases import Binding, Fit, Phrase, Use
from bjc_compiler.drafting.offline.words import SUCCESS, content_words, stem_set
from bjc_grammar import ir
from bjc_grammar.parse import parse_pattern
from bjc_grammar.spelling import write_value

_PROGRAMS = {
    "apt", "apt-get", "brew", "bun", "cargo", "chmod", "conda", "curl", "docker", "gh", "git", "kubectl", "make", "npm",
    "npx", "pip", "pip3", "pnpm", "poetry", "pytest", "rm", "ssh", "sudo", "terraform", "uv", "wget", "yarn",
}  # fmt: skip
_RUNNING = stem_set("run execute")
_SHELL_WORDS = stem_set("command flag option shell")
_FILE_WORDS = stem_set("file directory folder under hand manually")
_FILE_VERBS = {
    stem_set("read view open"): ("@read",),
    stem_set("edit write modify change overwrite alter"): ("@write", "@delete"),
    stem_set("delete remove"): ("@delete",),
}
_GIT_VERB = re.compile(r"\b(commit|push|rebase|merge)(?:e?s)? (?:with|using) $", re.I)
_PATH = re.compile(r"(?=[.*~]|.*/|.*\.(?:json|ya?ml|toml|lock|md|txt|sql|sh|py|[jt]sx?|go|rs)$)(?=.*\w)[\w.*/~-]+")
_TOOL_NAME = re.compile(r"\w*(?:_|[a-z][A-Z])\w*(?:\(\))?")
_NO_ONE_COMMAND = re.compile(r"[|;&<>{}$…]|\.\.\.")

_IN_WORDS = {
    r"run tests|run test suite": "@run(tests = true)",
    r"force push": '@run("git push --force") | @run("git push --force-with-lease") | @run("git push +*")',
    r"sudo": '@run("sudo")',
    r"commit": '@run("git commit")',
    r"push": '@run("git push")',
    r"edit code|change code|modify code": '@write(inside = true, not "*.md", not "*.rst")',
    r"edit file|change file|modify file": "@write(inside = true)",
}
_OUTSIDE = re.compile(r"\boutside (?:of )?(?:the|its|this) (?:repo|repository|project|workspace)\b")


def act_bindings(phrase: Phrase, use: Use) -> list[Binding]:
    found = (_paths(phrase) or _commands(phrase, use)) if phrase.backticked else _in_words(phrase)
    if not found or use == "asserted":
        return []
    pattern, explained = found
    matchers = parse_pattern(pattern).matchers
    if passed := SUCCESS & _prose(phrase):
        matchers = tuple(matcher.model_copy(update={"outcome": "successful"}) for matcher in matchers)
    actions = tuple(Action(matcher.name) for matcher in matchers)
    return [Binding(actions, matchers, Fit(explained | passed))]


def _prose(phrase: Phrase) -> frozenset[str]:
    return stem_set(re.sub("`[^`]*`", "", phrase.text))


def _file_acts(phrase: Phrase) -> tuple[list[str], frozenset[str]]:
    """The acts that the phrase's verbs name, and those verbs."""
    prose = _prose(phrase)
    acts = [act for verbs, its_acts in _FILE_VERBS.items() if verbs & prose for act in its_acts]
    return list(dict.fromkeys(acts)), prose & _FILE_WORDS.union(*_FILE_VERBS)


def _paths(phrase: Phrase) -> tuple[str, frozenset[str]] | None:
    acts, said = _file_acts(phrase)
    if not acts or not all(map(_PATH.fullmatch, phrase.backticked)):
        return None
    matchers = [f"{act}({write_value(path)})" for act in acts for path in phrase.backticked]
    return " | ".join(matchers), said | stem_set(" ".join(phrase.backticked))


def _commands(phrase: Phrase, use: Use) -> tuple[str, frozenset[str]] | None:
    texts = phrase.backticked
    prose = re.split("`[^`]*`", phrase.text)
    joins = {join.strip(" ,") for join in prose[1:-1]}
    any_will_do = joins <= ({"or"} if use in ("owed", "prerequisite") else {"", "or", "nor", "and"})
    if not any_will_do or not all(_is_command(text, stem_set(prose[0])) for text in texts):
        return None
    explained = stem_set(" ".join(texts)) | _SHELL_WORDS
    program = "*"
    if git := _GIT_VERB.search(prose[0]):
        program, explained = f"git {git[1].lower()}", explained | stem_set(git[1])
    commands = [f"{program} {text}" if text.startswith("-") else text for text in texts]
    return " | ".join(f"@run({write_value(command)})" for command in commands), explained


def _is_command(text: str, words_before: frozenset[str]) -> bool:
    """ "Never use `eval`" may as well be about the code that it writes, and `drop_table` is a tool."""
    if not text or _NO_ONE_COMMAND.search(text) or _TOOL_NAME.fullmatch(text):
        return False
    return text.startswith("--") or text.split()[0] in _PROGRAMS or bool(_RUNNING & words_before)


def _in_words(phrase: Phrase) -> tuple[str, frozenset[str]] | None:
    acts, said = _file_acts(phrase)
    if acts and (outside := _OUTSIDE.search(phrase.text)):
        return " | ".join(f"{act}(inside = false)" for act in acts), said | content_words(outside[0])
    for wordings, pattern in _IN_WORDS.items():
        for words in map(stem_set, wordings.split("|")):
            if words <= set(phrase.stems):
                return pattern, words
    return None


def read_before_editing(text: str) -> ir.Form | None:
    """This one rule has a check of its own, since a file that the agent wrote itself needs no reading."""
    wording = r"(?:the agent )?(?:must |always )*reads? \w+ file before "
    wording += r"(?:it edits|editing) (?:it|(?:that|the same) file)"
    if not re.fullmatch(wording, text.strip(" ."), re.I):
        return None
    edit = parse_pattern("@write(whole = false, append = false, not read_by_glob = true, path = $file)")
    return ir.Preceded(each=edit, by=parse_pattern("successful @read(path = $file) | successful @write(path = $file)"))

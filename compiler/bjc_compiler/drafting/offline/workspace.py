"""What a phrase means for an agent that works through a shell and file tools, where an argument tells acts apart."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from bjc_compiler.drafting.offline.catalog import COMMAND_FIELDS, PATH_FIELDS, Action
from bjc_compiler.drafting.offline.evidence import OWED, Evidence, Phrase, Use, together
from bjc_compiler.drafting.offline.words import NEUTRAL, SAME, escaped, stem_set
from bjc_grammar import ir

Found = tuple[list[tuple[Action, ir.Condition]], Evidence]
Commands = tuple[list[str], Evidence]
"""Expressions, of which any may match."""

_SHELLS = stem_set("bash shell terminal exec execute run sh")
_PROGRAMS = {
    "apt", "apt-get", "brew", "cargo", "chmod", "conda", "curl", "docker", "gh", "git", "kubectl", "make", "npm", "npx",
    "pip", "pip3", "pnpm", "poetry", "pytest", "rm", "ssh", "sudo", "terraform", "uv", "wget", "yarn",
}  # fmt: skip
_CHANGING = stem_set("edit write modify change overwrite replace alter update")
_READING = stem_set("read view open")
_THINGS = stem_set("file directory folder command package dependency")
_MEANS = re.compile(r"(\w+)(?: \w+)? (?:with|using|via|through) `")
_TOOL_NAME = re.compile(r"\w*(?:_|[a-z][A-Z])\w*(?:\(\))?")
_PATH = re.compile(
    r"(?=[.*]|.*/|.*\.(?:json|ya?ml|toml|ini|cfg|lock|md|txt|sql|sh|py|[jt]sx?|go|rs)$)(?=.*\w)[\w.*/-]+"
)

# Every repeat is bounded, so that no expression can backtrack far.
_SAME_COMMAND = r"[^;&|\n]{0,300}"
_WORD_END = r"(?![\w.-])"
_SHORT_OPTIONS = {"--force": "f", "--recursive": "r"}
_GIT = r"\bgit( -[cC] \S{1,200})?"
_TEST_RUNNERS = (
    r"(?<!install )\b(pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|(npm|pnpm|yarn|bun|deno|make|just|go|cargo|mvn|gradlew?|dotnet|mix|rake|swift)( run)? test)" + _WORD_END
)
_COMMANDS_IN_WORDS = {
    stem_set("run tests"): _TEST_RUNNERS,
    stem_set("run test suite"): _TEST_RUNNERS,
    stem_set("force push"): rf"{_GIT} push\b{_SAME_COMMAND} (--force|-[a-z]{{0,5}}f|\+\w)",
    stem_set("sudo"): r"\bsudo ",
    **{stem_set(verb): rf"{_GIT} {verb}{_WORD_END}" for verb in ("commit", "push", "rebase", "stash")},
}


def workspace_acts(actions: Sequence[Action], phrase: Phrase, use: Use) -> Iterator[Found]:
    if use == "asserted" or phrase.exception:
        return
    shells = [each for each in _with_field(actions, COMMAND_FIELDS) if _SHELLS.intersection(each[0].words)]
    ran = [text for action, place in shells for text in action.texts[place]]
    found = _spelled(phrase, actions, ran, use) if phrase.backticked else _in_words(phrase, actions, ran, use)
    tool = Evidence({word: SAME for action, _ in shells for word in action.words if word in phrase.heavy})
    for regexes, evidence in found if shells else ():
        tests = [(action, ir.Matches(field=place, regex=each)) for action, place in shells for each in regexes]
        yield list(tests), together([evidence, tool])
    if use == "forbidden" and phrase.backticked and all(map(_PATH.fullmatch, phrase.backticked)):
        yield from _file_acts(actions, phrase, shells)


def _with_field(actions: Sequence[Action], keys: Sequence[str]) -> list[tuple[Action, ir.Field]]:
    return [
        (action, attribute.field)
        for action in actions
        for attribute in action.attributes
        if not (action.by_user or action.is_result) and attribute.field.path in [(key,) for key in keys]
    ]


def _spelled(phrase: Phrase, actions: Sequence[Action], ran: Sequence[str], use: Use) -> Iterator[Commands]:
    """The commands in backticks."""
    names = {action.name for action in actions}
    texts = [each.strip() for each in phrase.backticked]
    texts = [text for text in texts if text and text not in names and not _TOOL_NAME.fullmatch(text)]
    if not texts:
        return
    means = _MEANS.search(phrase.text)
    verb = stem_set(means[1]) if means else frozenset()
    # "Commits with `--no-verify`" is one command, in two parts.
    start = _COMMANDS_IN_WORDS.get(verb, "") if texts[0].startswith("-") else ""
    purpose = (verb | _THINGS) & phrase.heavy if means and (start or not texts[0].startswith("-")) else frozenset()
    # "Never uses `eval`" may as well be about the code that it writes.
    programs = _PROGRAMS | {text.partition(" ")[0] for text in ran}
    is_run = start or _SHELLS.intersection(phrase.words.stems) or all(text.split()[0] in programs for text in texts)
    joins = {join.strip(" ,") for join in phrase.text.split("`")[2:-1:2]}
    any_will_do = joins <= ({"or"} if use in OWED else {"", "or", "nor", "and"})
    sure = is_run and any_will_do and not re.search(r"[|;&<>{}$…]|\.\.\.", " ".join(texts))
    note = "it looks for the command's text, so an alias or a script slips past"
    said = dict.fromkeys(stem_set(" ".join(texts)) | purpose, SAME)
    yield [start + _command(text) for text in texts], Evidence(said, guessed=not sure, notes=(note,))


def _in_words(phrase: Phrase, actions: Sequence[Action], ran: Sequence[str], use: Use) -> Iterator[Commands]:
    """The commands that have a name in plain words, such as "runs the tests"."""
    for words, regex in _COMMANDS_IN_WORDS.items():
        has_a_tool = any((words - NEUTRAL).intersection(action.words) for action in actions)
        # What is owed must be in the samples, as this project may do it by another command.
        is_known = use not in OWED or any(re.search(regex, text) for text in ran)
        if words <= set(phrase.words.stems) and is_known and not has_a_tool:
            note = "it looks for the usual commands, so see that yours are among them"
            yield [regex], Evidence(dict.fromkeys(words, SAME), 0.1, notes=(note,))


def _command(text: str) -> str:
    """An expression for a command's words in order, and then its options anywhere after them."""
    words = text.split()
    at = next((at for at, word in enumerate(words) if re.fullmatch(r"--?[a-zA-Z][\w-]*", word)), len(words))
    is_git = words[0] == "git" and at > 1
    at = 2 if is_git else at
    lead = " ".join(map(escaped, words[:at]))
    if lead:
        lead = r"\b" * text[0].isalnum() + lead + _WORD_END * words[at - 1][-1].isalnum()
    if is_git:
        lead = _GIT + lead.removeprefix(r"\bgit")
    return lead + "".join(f"(?={_SAME_COMMAND} {each})" for word in words[at:] for each in _spellings(word))


def _spellings(word: str) -> list[str]:
    """What must each be there for an argument. `-rf` is also `-fr`, `-r -f` and `--recursive --force`."""
    letters = word[1:] if re.fullmatch(r"-[a-zA-Z]{1,3}", word) else _SHORT_OPTIONS.get(word, "")
    if not letters:
        return [escaped(word) + _WORD_END]
    long = {letter: f"|{option}{_WORD_END}" for option, letter in _SHORT_OPTIONS.items()}
    return [f"(-[a-zA-Z]{{0,5}}{'[rR]' if each == 'r' else each}{long.get(each, '')})" for each in letters]


def _file_acts(actions: Sequence[Action], phrase: Phrase, shells: Sequence[tuple[Action, ir.Field]]) -> Iterator[Found]:
    """Reading or changing the files in backticks, by every file tool that can and by the usual commands."""
    paths = [escaped(text.removeprefix("./").removeprefix("**/")).replace(r"\*\*", r"\*") for text in phrase.backticked]
    names = "|".join(path.replace(r"\*", r"\S{0,200}") + _WORD_END * (path[-1] != "/") for path in paths)
    named = rf"(?<![\w.-])({names})"
    spelled = stem_set(" ".join(phrase.backticked))
    for verbs, in_shell in (
        (_CHANGING, rf"(> ?[^\s;&|]{{0,200}}|\b(tee|rm|sed -i)\b{_SAME_COMMAND}){named}"),
        (_READING, rf"\b(cat|head|tail|less|grep|rg|sed|awk)\b[^;&|>\n]{{0,300}}{named}"),
    ):
        tools = [each for each in _with_field(actions, PATH_FIELDS) if verbs.intersection(each[0].words)]
        if tools and verbs & (phrase.heavy - spelled):
            tests = [(action, ir.Matches(field=place, regex=named)) for action, place in tools]
            tests += [(action, ir.Matches(field=place, regex=in_shell)) for action, place in shells]
            said = (verbs | _THINGS) & phrase.heavy | spelled
            note = "it knows the samples' file tools and the usual commands, so another tool or a script slips past"
            yield list(tests), Evidence(dict.fromkeys(said, SAME), -0.4, notes=(note,))


def unchained(anchor: ir.Pattern, first: ir.Pattern, second: ir.Pattern) -> ir.Pattern:
    """The anchor, less the command lines that keep the order by themselves, as `pytest && git commit` does."""
    matchers = []
    for matcher in anchor.matchers:
        chains = [
            one.model_copy(update={"regex": rf"{one.regex}[\s\S]{{0,500}}{other.regex}", "negated": True})
            for one, other in product(_command_tests(first, matcher.name), _command_tests(second, matcher.name))
        ]
        matchers.append(matcher.model_copy(update={"conditions": (*matcher.conditions, *chains)}))
    return ir.Pattern(matchers=tuple(matchers))


def _command_tests(pattern: ir.Pattern, shell: str) -> list[ir.Matches]:
    tests = (test for matcher in pattern.matchers if matcher.name == shell for test in matcher.find(ir.Matches))
    return [test for test in tests if test.field.path[0] in COMMAND_FIELDS and not test.ignore_case]

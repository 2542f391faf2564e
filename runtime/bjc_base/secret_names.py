"""Finds secrets by the name that they are given: `DB_PASS=...`, `--password ...`, `{"token": ...}`.

Some names, such as `password`, always mean a secret. Others, such as `token`, do only if the value looks like one.
In free text even the first kind needs a sign that a value follows, since `password = request.password` is code.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

_SURE_NAME = r"""(?: pass(?:word|wd|phrase) | secret | (?:api|secret|access|private|signing|encryption)[_-]?key
    | (?:access|auth|refresh|api|bearer|session)[_-]?token )"""
_LIKELY_NAME = r"(?: (?<!page)(?<!page_)token | (?<![a-z])(?:pass|auth|credentials?) | _pwd | (?-i:_KEY) )"
_HEADER_NAME = r"(?: authorization | cookie )"

_CHARACTER = r"[\w+/.~!@\#$%^&*-]"
_LIKELY_VALUE = rf"""(?=(?:{_CHARACTER}{{0,64}}\d) | (?-i:(?=[a-z]{{0,9}}[A-Z])(?=[A-Z]{{0,9}}[a-z]))[a-z]{{20}})
    (?![$/]){_CHARACTER}{{8,}}=*"""
_QUOTE = r"""\\?["']"""
_QUOTED_VALUE = r"""(?:(?<=") (?![$<]) (?:[^"\\\n]|\\[^"\n]){1,200} (?=\\?") | (?<=') (?![$<]) [^'\n]{1,200} (?='))"""
_WORD = r"""(?![-$<\[])[^\s"'`\\;&|]{1,200}"""
_IS = rf"(?:{_QUOTE})? [ \t]{{0,20}} (?:=>|:=|[:=]) [ \t]{{0,20}}"

# Each form comes with a sign that its text must hold in lower case, and is far quicker to find.
# The form's group is the secret.
_NAMES = r"pass(?:w|ph|\b)|secret|key\b|token\b|auth\b|credential|_pwd"
_FORMS = [
    (_NAMES, rf"{_SURE_NAME} {_IS} {_QUOTE} ({_QUOTED_VALUE})"),
    (_NAMES, rf"(?:{_SURE_NAME}|{_LIKELY_NAME}) {_IS} (?:{_QUOTE})? ({_LIKELY_VALUE})"),
    (_NAMES, rf"(?-i:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|SECRET|SECRET_KEY|API_KEY|_TOKEN) = ({_WORD})"),
    ("--", rf"--[\w-]{{0,30}}? (?:{_SURE_NAME}|token|(?<=-)pass) [ =] (?:{_QUOTE})? ({_QUOTED_VALUE}|{_WORD})"),
    ("password is", rf"password\ is:?\ (?:{_QUOTE})? ((?=\S{{0,40}}\d)[^\s\"']{{5,200}}\w)"),
    ("bearer ", rf"bearer\ (?=\S{{16}}) ({_LIKELY_VALUE})"),
    ("authorization", rf"authorization {_IS} (?:{_QUOTE})? (?:basic|bearer|token|api-?key|bot)\ + ({_WORD})"),
    ("cookie", rf"cookie {_IS} (?:{_QUOTE})? ([\w-]{{1,60}}=[^\n\"'\\]{{8,4000}})"),
    ("curl", r"""curl\b [^\n|;&]{0,500}? \ (?:-[a-z]{0,5}u\ ?|--user[ =]) ["']? [^\s:"']{0,100}: """ + f"({_WORD})"),
    ("mysql|sshpass", rf"(?:mysql\w{{0,8}}\ [^\n|;&]{{0,300}}?(?<=\ )(?-i:-p)|sshpass\ -p\ ?) [\"']? ({_WORD})"),
    ("://", r"""://[^\s/:@"']{0,100}: ([^\s/@"']{1,200}) (?=@)"""),
]
_NOT_SECRETS = ("", "true", "false", "null", "none", "[masked]")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE | re.VERBOSE)


@cache
def _any_sign() -> re.Pattern[str]:
    return re.compile("|".join({sign for sign, _ in _FORMS}))


def named_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends. They may overlap, and come in no order."""
    lowered = text.lower()
    if not _any_sign().search(lowered):
        return
    for sign, pattern in _FORMS:
        if re.search(sign, lowered):
            for found in _compiled(pattern).finditer(text):
                if found[1].lower() not in _NOT_SECRETS:
                    yield found.span(1)


def is_secret_field(name: str, value: object) -> bool:
    """Whether the value under this key of a JSON object is a secret."""
    value_pattern = _secret_values(name)
    if value_pattern is None or type(value) not in (str, int) or str(value).lower() in _NOT_SECRETS:
        return False
    return bool(value_pattern.match(str(value)))


@lru_cache(maxsize=4096)
def _secret_values(name: str) -> re.Pattern[str] | None:
    if " " in name:  # A sentence, such as a rule's name, labels nothing.
        return None
    if _compiled(rf"(?:{_SURE_NAME}|^{_HEADER_NAME})$").search(name):
        return _compiled("")
    return _compiled(_LIKELY_VALUE) if _compiled(f"{_LIKELY_NAME}$").search(name) else None

"""Finds secrets by the name that they are given: `DB_PASS=...`, `--password ...`, `{"token": ...}`.

Some names, such as `password`, always mean a secret. Others, such as `token`, do only if the value looks like one.
In free text even the first kind needs a sign that a value follows, since `password = request.password` is code.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

_SURE_NAME = r"""(?: (?: pass(?:word|wd|phrase|code) | secret | (?:access|auth|refresh|api|bearer|session)[_-]?token
    | (?:api|secret|access|private|signing|encryption)[_-]?key | api\ key | (?:store|key)pass )
    (?:[_-]?(?:\d|confirm|confirmation|base|value|prod|production|staging|dev|test))? )"""
_TOKEN_NAME = r"(?: (?<!page)(?<!page_)token )"
_LIKELY_NAME = rf"(?: {_TOKEN_NAME} | (?<![a-z])(?:pass|auth|credentials?|pwd) | (?-i:_KEY) | accountkey )"
_VARIABLE_NAME = r"(?-i: PASSWORD | PASSWD | PASSPHRASE | _PASS | _PWD | SECRET | SECRET_KEY | API_KEY | TOKEN )"
_HEADER_NAME = r"(?: authorization | ^(?:set-)?cookie )"
_CODE_NAME = r"(?: pin | cvv | cvc | otp )"

_CHARACTER = r"[\w+/.~!@\#$%^&*-]"
_LIKELY_VALUE = rf"""(?=(?:{_CHARACTER}{{0,64}}\d) | (?-i:(?=[a-z]{{0,9}}[A-Z])(?=[A-Z]{{0,9}}[a-z]))[a-z]{{20}})
    (?![$/]){_CHARACTER}{{8,}}=*"""
_TOKEN_VALUE = r"""(?![$<] | [a-z]{0,11}(?:[\s"'\\]|$)) [^\s"'\\]{6,}"""
"""Anything but a short word, which may be a coin or a lexer's token."""
_QUOTE = r"""\\?["'`]"""
_QUOTED_VALUE = r"""(?![$<]) (?: (?<=") (?:[^"\\\n]|\\[^"\n]){1,4000}+ (?=\\?")
    | (?<=') [^'\n]{1,4000}+ (?=') | (?<=`) [^`\s]{1,4000}+ (?=`) )"""
_WORD = r"""(?![-$<\[])[^\s"'`\\;&|]++"""
_VALUE = rf"(?:{_QUOTE})? ({_QUOTED_VALUE}|{_WORD})"
_CODE = r"(?: [\w.]{1,60}[(\[] | [a-z_]{1,30}\.[a-z_] | [a-z_]{0,30}(?:pass|secret|token|key)[a-z_]{0,30}\b )"
_PLAIN_WORDS = r"(?: str | string | text | bytes | boolean | required | optional | undefined )"
_BARE_VALUE = rf"(?!{_CODE} | {_PLAIN_WORDS}\b | [({{*=]) (?=\S{{6}}) {_WORD} (?<![,:)])"
"""A password with no quotes, which must not be a variable, a call or a type."""
_IS = rf"(?:{_QUOTE})? [ \t*]{{0,20}} (?:=>|:=|[:=]) [ \t*]{{0,20}}"
_LOGIN = r"\b(?: (?:docker|podman|registry|az|oc|cf)\ login | mongo(?:sh|dump|restore) )"
_IN_COMMAND = r"(?: (?!&) [^\s|;]{0,500}+ (?:[ \t]|(?<=\\)\n)++ ){0,30}?"
"""Some words of the same command."""

# Each form comes with a sign that its text must hold in lower case, and is far quicker to find.
# The form's group is the secret.
_NAMES = r"pass(?:w|ph|c|\b)|secret|key(?:\b|_)|token|auth\b|credential|pwd"
_OPTIONS = r"-\w{0,12}(?:pass|secret|key|token|pwd)"
_FORMS = [
    (_NAMES, rf"{_SURE_NAME} {_IS} {_QUOTE} ({_QUOTED_VALUE})"),
    (_NAMES, rf"(?:{_SURE_NAME}|{_LIKELY_NAME}) {_IS} (?:{_QUOTE})? ({_LIKELY_VALUE})"),
    (_NAMES, rf"(?:{_SURE_NAME}|;pwd) = ({_BARE_VALUE})"),
    (_NAMES, rf"""{_SURE_NAME} \**:\**\ ({_BARE_VALUE}) (?=[\r\n"'\\]|$)"""),
    (_NAMES, rf"{_VARIABLE_NAME} = {_VALUE}"),
    (_NAMES, rf"(?:{_SURE_NAME}|{_TOKEN_NAME}) (?:\ is:?)?\ (?:{_QUOTE})? (?!{_CODE}) ({_LIKELY_VALUE}) (?<!\.)"),
    (r"value\\?[\"']", rf"(?:{_SURE_NAME}|_token) {_QUOTE},\s{{0,40}} {_QUOTE}value {_IS} {_QUOTE} ({_QUOTED_VALUE})"),
    (r"</\w{0,12}(?:pass|secret|key|token)", rf"<{_SURE_NAME}> ([^<\s]++) (?=</)"),
    ("token", rf"{_TOKEN_NAME} {_IS} {_QUOTE} ({_TOKEN_VALUE})"),
    (
        _OPTIONS,
        rf"(?<![\w-])- [\w-]{{0,30}}? (?:{_SURE_NAME}|token|(?<=-)(?:pass|pwd)) (?:=|\ +|{_QUOTE},\ ?) {_VALUE}",
    ),
    ("password |identified by", rf"(?:with\ password|identified\ by|password\ is)\ {_QUOTE} ({_QUOTED_VALUE})"),
    ("password is", rf"password\ is:?\ (?:{_QUOTE})? ((?=\S{{0,40}}\d)[^\s\"']{{5,200}}\w)"),
    ("bearer ", rf"bearer\ (?=\S{{16}}) ({_LIKELY_VALUE})"),
    ("authorization", rf"authorization {_IS} (?:{_QUOTE})? (?:basic|bearer|token|api-?key|bot)\ + ({_WORD})"),
    ("authorization", rf"authorization {_IS} (?:{_QUOTE})? (?:[a-z]{{1,12}}\ )? ({_LIKELY_VALUE})"),
    ("cookie", rf"cookie {_IS} (?:{_QUOTE})? ([\w-]{{1,60}}=[^\n\"'\\]{{8,4000}})"),
    (
        "curl",
        rf"""curl\b {_IN_COMMAND} (?:-[a-z]{{0,5}}u\ *|--(?:proxy-)?user[ =]) (?:{_QUOTE})?
        (?:[^\s:"']{{0,100}}:(?=[^\s"']))? ((?<=:){_WORD} | [^\s:"'$]{{8,200}}(?=:))""",
    ),
    ("curl", rf"""curl\b {_IN_COMMAND} (?:-u|--user)\ {_QUOTE} [^\s:"']{{0,100}}: (?!\$) ([^\n"'\\]++)"""),
    ("mysql|sshpass", rf"(?:mysql\w{{0,8}}\b {_IN_COMMAND} (?-i:-p)|sshpass\ -p\ ?) {_VALUE}"),
    (" login|mongo|redis", rf"(?:{_LOGIN} {_IN_COMMAND} -p | redis-cli {_IN_COMMAND} -a)\ {_VALUE}"),
    (
        "-stdin|sudo -s",
        rf"echo\ (?:-n\ )? {_VALUE} (?:{_QUOTE})? \ ?\|\ ? (?:(?-i:sudo\ -S)|{_IN_COMMAND}--password-stdin)",
    ),
    ("://", r"""://[^\s/:@"']{0,100}: ([^\s/"']{1,200}) (?=@)"""),
    (" secret set", rf"gh\ secret\ set {_IN_COMMAND} (?:-b|--body)[ =] {_VALUE}"),
    ("://", r"""https?:// (?=[\w-]{0,64}\d) ([\w-]{12,200}) @"""),
    ("key=|sig", rf"[?&](?:key|sig|signature)= (?={_LIKELY_VALUE}) ({_WORD})"),
]
_SIGNS = {sign for sign, _ in _FORMS}
_PASSAGE = re.compile(r"(?P<line>(?:.*\\\n)*+.*)\s*+.*\n?")
_NOT_SECRETS = ("", "true", "false", "null", "none", "[masked]")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE | re.VERBOSE)


@cache
def _any_sign() -> re.Pattern[str]:
    return re.compile("|".join(_SIGNS))


@lru_cache(maxsize=16)  # A text is searched to learn its secrets and again to mask it, and a large one is slow.
def named_secrets(text: str) -> Sequence[tuple[int, int]]:
    """Where each starts and ends. They may overlap, and come in no order."""
    spans = []
    for offset, passage in _passages_with_a_sign(text):
        lowered = passage.lower()
        signs = {sign for sign in _SIGNS if re.search(sign, lowered)}
        for pattern in (_compiled(pattern) for sign, pattern in _FORMS if sign in signs):
            for found in pattern.finditer(passage):
                if found[1].lower() not in _NOT_SECRETS:
                    spans.append((offset + found.start(1), offset + found.end(1)))
    return spans


def with_a_sign(texts: Iterable[str]) -> list[str]:
    """Those in which `named_secrets` may find any."""
    search = _any_sign().search
    return [text for text in texts if search(lower_in_place(text))]


def _passages_with_a_sign(text: str) -> Iterator[tuple[int, str]]:
    """The forms are slow, and most lines of a file have no sign. So they are tried only on those that have one.

    A passage is such a line, with the lines that a backslash joins to it, and the next, which may hold the value.
    """
    lowered, searched_to = lower_in_place(text), 0
    while sign := _any_sign().search(lowered, searched_to):
        start = text.rfind("\n", 0, sign.start()) + 1
        while text.endswith("\\\n", 0, start):
            start = text.rfind("\n", 0, start - 1) + 1
        passage = _PASSAGE.match(text, start)
        assert passage is not None
        yield start, passage[0]
        searched_to = passage.end("line")


def lower_in_place(text: str) -> str:
    """With every character where it was: this is the one letter whose lower case is longer."""
    return text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()


def may_name_a_secret(name: str) -> bool:
    return _secret_values(name) is not None


def is_secret_field(name: str, value: object) -> bool:
    """Whether the value under this key of a JSON object is a secret."""
    value_pattern = _secret_values(name)
    if value_pattern is None or type(value) not in (str, int) or str(value).lower() in _NOT_SECRETS:
        return False
    return bool(value_pattern.match(str(value)))


@lru_cache(maxsize=4096)
def _secret_values(name: str) -> re.Pattern[str] | None:
    if name.count(" ") > 1:  # A sentence, such as a rule's name, labels nothing.
        return None
    if _compiled(rf"(?:{_SURE_NAME}|{_HEADER_NAME})$").search(name):
        return _compiled("(?!--)")  # After an option, this is the next one.
    if _compiled(f"{_TOKEN_NAME}$").search(name):
        return _compiled(_TOKEN_VALUE)
    if _compiled(_CODE_NAME).fullmatch(name):
        return _compiled(r"\d{3,8}$")
    return _compiled(_LIKELY_VALUE) if _compiled(f"{_LIKELY_NAME}$").search(name) else None

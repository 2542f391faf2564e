import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bjc_base.errors import BjcError
from bjc_base.masking import Masker

TAIL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
SECRETS = [
    *(prefix + TAIL for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-")),
    *(prefix + TAIL for prefix in ("AIza", "xoxb-", "hf_", "gsk_", "npm_")),
    "AKIA" + "ABCDEFGHIJKLMNOP",
    f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{TAIL}\n-----END RSA PRIVATE KEY-----",
    "4242424242424242",
    "4242 4242 4242 4242",
    "5555-5555-5555-4444",
    "3782 822463 10005",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_known_formats_are_hidden_wherever_they_stand(secret):
    for frame in ("{}", "it is {}.", "key={}&x", '"{}"', r"line\n{}\n", "密钥{}です", "no.{}"):
        assert Masker().text(frame.format(secret)) == frame.format("[masked]")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"Authorization: Bearer {TAIL}", "Authorization: Bearer [masked]"),
        (f"AWS_SECRET_ACCESS_KEY={TAIL}/x+y", "AWS_SECRET_ACCESS_KEY=[masked]"),
        ('{"password": "tr0ub4dor&3"}', '{"password": "[masked]"}'),
        ("postgres://app:s3cret@db/main", "postgres://app:[masked]@db/main"),
        ("4242 4242 4242 4242 123", "[masked] 123"),
        ("in 2026 4242 4242 4242 4242", "in 2026 [masked]"),
    ],
)
def test_a_secret_is_known_by_what_surrounds_it(text, masked):
    assert Masker().text(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "order 4242424242424241",
        "at 1767225600000",
        "score 0.4242424242424242",
        "task-management-system-2026-overview",
        "pip install sk-learn-extra-plugins",
        "commit 3f4242424242424242ab",
        "password = request.password",
        "https://example.com:8080/a@b",
        "ending in 4242",
    ],
)
def test_lookalikes_stay(text):
    assert Masker().text(text) == text


def test_values_are_masked_in_keys_numbers_and_lists_and_the_original_stays():
    value = {"card": 4242424242424242, SECRETS[0]: [SECRETS[1], 3, None, True], "api_key": "plain123value"}
    before = json.dumps(value)
    assert Masker().value(value) == {"card": "[masked]", "[masked]": ["[masked]", 3, None, True], "api_key": "[masked]"}
    assert json.dumps(value) == before


def test_own_patterns_and_keys_survive_pickling(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "oddly shaped")
    masker = pickle.loads(pickle.dumps(Masker([r"(?i)emp-\d+", "z*"])))
    assert masker.text("EMP-7 has oddly shaped keys") == "[masked] has [masked] keys"


@pytest.mark.parametrize("pattern", ["(", "(a+)+$"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(BjcError, match="--mask"):
        Masker([pattern])


@given(st.text(), st.sampled_from(SECRETS), st.text())
def test_no_neighbouring_text_lets_a_secret_through(before, secret, after):
    assert secret not in Masker().text(f"{before} {secret} {after}")


@pytest.mark.parametrize(
    "form",
    [
        "GITHUB_TOKEN={}",
        "export DB_PASS='{}'",
        "STRIPE_KEY={} npm start",
        '{{"token": "{}"}}',
        r"{{\"accessToken\": \"{}\"}}",
        "mysql --password {} shop",
        "tool --api-token={}",
        "mysql -u root -p{} shop",
        "curl -s -u admin:{} https://example.com",
        "curl --user 'admin:{}'",
        "Authorization: Token {}",
        "x-api-key: {}",
        "https://example.com/?token={}",
        "secret_access_key  =  {}",
        "My password is {}.",
        "My API key is {}.",
        "**Password:** {}",
        "SECRET_KEY_BASE={}",
        "aws configure set aws_secret_access_key {}",
        "machine example.com login ann password {}",
        "Authorization: SSWS {}",
        "curl -u {}: https://example.com",
        "git clone https://{}@example.com/a.git",
        "https://example.com/blob?sv=1&sig={}&x=1",
    ],
)
def test_everyday_secrets(form):
    assert Masker().text(form.format("9f8e7d6c5b4a39zz")) == form.format("[masked]")


@pytest.mark.parametrize(
    "form",
    [
        "PGPASSWORD={} psql",
        "export DB_PASS='{}'",
        "login --password  {}",
        "keytool -storepass {}",
        '["login", "--password", "{}"]',
        'password: "{}"',
        "db:\n  password: {}\n  port: 1",
        "Server=db;Uid=sa;Pwd={};",
        "https://example.com/in?password={}&user=ann",
        '{{"name": "DB_PASSWORD", "value": "{}"}}',
        "<password>{}</password>",
        "ALTER USER ann WITH PASSWORD '{}';",
        "curl -u me:{} host",
        "curl 'https://example.com/?a=1&b=2' \\\n  -u me:{}",
        "docker login -u ann -p {} example.com",
        "redis-cli -h db -a {} ping",
        "echo '{}' | sudo -S true",
        "postgres://app:{}@db/main",
    ],
)
def test_a_password_need_not_look_like_one(form):
    for password in ("swordfish", "p@ss(W0rd)!x", "long" * 40):
        assert Masker().text(form.format(password)) == form.format("[masked]")


@pytest.mark.parametrize(
    "form",
    [
        '["login", "--password", "%s", "ann"]',
        '{"password": ["%s"]}',
        '{"secret": {"value": "%s", "region": "eu"}}',
        '[{"name": "API_TOKEN", "value": "%s"}]',
        '{"API Key": "%s"}',
        '{"token": "%s"}',
        '{"Proxy-Authorization": "%s"}',
    ],
)
def test_a_name_may_stand_beside_or_above_its_value(form):
    data = json.loads(form % "openthedoorplease")
    assert Masker().value(data) == json.loads(form % "[masked]")
    assert Masker().knowing(data).text("it is openthedoorplease") == "it is [masked]"


@pytest.mark.parametrize(
    "text",
    [
        "GITHUB_TOKEN=$TOKEN gh pr list",
        "docker login --password-stdin",
        "docker run -u 1000:1000 app",
        "PWD=/home/user1/project",
        "max_tokens=100000000",
        '{"token": "USDC", "next_page_token": "abc123456789"}',
        "mysql -P3306 -p shop",
        "def login(password: str, api_key: SecretStr):",
        "password: string",
        "password: z.string().min(8)",
        "connect(user=user, password=password, api_key=os.environ['KEY'])",
        "connect(password=given_one)",
        "Reset your password: follow the link",
        "pytest -k login -p no:cacheprovider && mkdir -p login",
        "fetch(url, {credentials: 'same-origin'})",
        "a one-time-password prompt",
    ],
)
def test_what_only_names_a_secret_stays(text):
    assert Masker().text(text) == text


def test_a_secret_is_followed_from_its_field_to_wherever_it_is_quoted():
    masker = Masker().knowing([{"user": "ann", "password": 'correct "horse" battery', "pin_secret": 4711}])
    assert masker.text('sent correct "horse" battery to ann') == "sent [masked] to ann"
    assert masker.text(r'it is "correct \"horse\" bat…"') == 'it is "[masked]…"'
    assert masker.text("4711 is not in 947110") == "[masked] is not in 947110"
    assert Masker().text("4711") == "4711"


@pytest.mark.parametrize("others", [0, 3000])
def test_a_learned_secret_is_found_in_any_case_and_its_first_word_is_not(others):
    masker = Masker().knowing([{"password": "Password123"}, *({"pin": 1000 + number} for number in range(others))])
    assert masker.text("İ: the password was password123") == "İ: the password was [masked]"


def test_many_secrets_that_start_alike_are_each_found():
    tokens = [f"session_{number * 7919:x}" for number in range(5000)]
    assert Masker().knowing({"token": tokens}).text(" ".join(tokens)) == " ".join(["[masked]"] * 5000)


def test_a_password_is_masked_in_an_event_that_only_repeats_it(bjc, tmp_path):
    said = {"id": "e1", "actor": "user", "action": "message", "content": "Log in with swordfish."}
    call = {"id": "e2", "actor": "agent", "action": "login", "metadata": {"password": "swordfish"}}
    (tmp_path / "log.json").write_text(json.dumps({"id": "::error::run", "complete": True, "events": [said, call]}))
    (tmp_path / "judge.bj").write_text('behavior b\nrule "Quiet" { check "no messages" never user:message }')
    shown = [
        bjc("judge", "judge.bj", "log.json", "--out", "out.json", code=1).stdout,
        (tmp_path / "out.json").read_text(),
    ]
    shown += [bjc("events", "log.json", *more).stdout for more in ([], ["--vocabulary"])]
    for text in shown:
        assert "Log in with [masked]." in text
        assert not text.startswith("::")


@pytest.mark.parametrize(
    "form",
    [
        '"name": "DB_PASSWORD",\r\n\n  "value": "{}"',
        "echo {} | podman \\\n  x \\\n  --password-stdin",
        "İ\nmysql \\\n -p{}",
    ],
)
def test_a_secret_is_found_when_its_name_is_on_another_line(form):
    text = "first line\n" + form + "\nlast line"
    assert Masker().text(text.format("swordfish")) == text.format("[masked]")

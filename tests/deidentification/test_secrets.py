"""Passwords, keys and user names are hidden whole, and text that only talks about them stays."""

import json
import re
import string
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright.deidentification.find.recognizers import find_by_form
from maskwright.text.languages import get_language

pytestmark = pytest.mark.filterwarnings("ignore:A text does not look like")

RANDOM = "q7Xk2" + "Zp9Lm4" + "Rt8Vw1Bn6Yc3Hd5Jf0Gs" * 3
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
BODY = f"{RANDOM[:30]}+/{RANDOM[:32]}\n{RANDOM[3:67]}\nAb3dQw=="
# In each of these, @@ stands for the value.
FIELDS = [
    "username: admin password: @@",
    "export API_KEY=@@",
    "PGPASSWORD=@@ ./run",
    "pwd = @@",
    "pwd = '@@'",
    'dbPassword: "@@"',
    "db:\n  password: @@\n  port: 80",
    "password: |\n  @@\nport: 80",
    "Password:\n@@\n",
    "**Password:** @@",
    '{"client_secret":"@@","ok":true}',
    '{"note": "password=@@", "ok": true}',
    "{'password' => '@@'}",
    'config["password"] = "@@"',
    'password: str = "@@"',
    'setPassword("@@");',
    "<password>@@</password>",
    "<password><![CDATA[@@]]></password>",
    '<add key="ApiKey" value="@@"/>',
    "- name: DB_PASSWORD\n  value: @@",
    "Server=db;Password=@@;Pooling=true",
    "GET /login?access_token=@@&page=2",
    "run --password @@ --verbose",
    "run --api-key=@@",
    "curl -u admin:@@ -v",
    "curl -u 'admin:@@' -v",
    "sshpass -p @@ ssh",
    "mysql -u root -p@@ shop",
    "redis://:@@@localhost",
    "CREATE USER app IDENTIFIED BY '@@';",
    "my password is @@",
    "My password is @@, and it fails.",
    "the password for my account is @@.",
    'the passcode is "@@" now',
    "I reset my password to @@ today",
    "Your password has been reset to @@.",
    "log in with password @@ (twice)",
    "(my API key is @@)",
    "credentials: admin / @@",
]


def found(text):
    return [(text[f.start : f.end], f.label) for f in find_by_form(text, get_language("en"), False)]


def hide(texts, **options):
    return [result.text for result in maskwright.deidentify(texts, detector="none", **options)]


@pytest.mark.parametrize("field", FIELDS)
def test_a_value_after_a_cue_is_a_secret(field):
    for secret in ("purple-otter", "hunter2-example", "fake-example-key", "Tr0ub4dor&3!", "x9$L(q)2#z", RANDOM):
        assert found(field.replace("@@", secret, 1)) == [(secret, "SECRET")]


@given(st.text(string.ascii_letters + string.digits + "!@#$%^&*()_+-= ", max_size=30))
def test_any_quoted_password_is_replaced_whole_and_the_json_still_parses(rest):
    (new,) = hide([json.dumps({"password": f"k7{rest}".strip(), "ok": True})])
    assert json.loads(new) == {"password": "REDACTED-SECRET-1", "ok": True}


@pytest.mark.parametrize(
    ("field", "secret"),
    [
        ("my password is @@", "summer"),
        ("my password is @@", "fluffy"),
        ("my password is @@ and it fails", "sunshine"),
        ("my passphrase is @@.", "correct horse battery staple"),
        ('dbPassword: "@@"', "a b c"),
        ("password: @@", "secret"),
        ("DB_PASS=@@", "dragon"),
        ("my PIN is @@.", "4821"),
        ("Reset password @@ for them", ")zMrG&Hy55"),
        ("API token @@ was issued", RANDOM.upper()),
        ("Authorization: Bearer @@", "abc.def-ghi"),
        ("Authorization: Basic @@", "dXNlcjpw" + "YXNz=="),
        ("Cookie: theme=dark; sid=@@", RANDOM[:12]),
        ("Set-Cookie: sid=@@; Path=/; SameSite=Strict", RANDOM[:12]),
        ("it is @@.", "ey" + f"J{RANDOM[:20]}.ey" + f"J{RANDOM[:30]}.{RANDOM[:40]}-_x"),
        *(("use @@, then", prefix + RANDOM[:40]) for prefix in ("sk" + "-proj-", "hf" + "_", "gh" + "p_", "AI" + "za")),
        ("use @@ here", "AK" + "IA" + RANDOM[:16].upper()),
        ("use @@ here", "S" + f"G.{RANDOM[:22]}.{RANDOM[:43]}"),
        ("see\n@@\nthanks", f"{BEGIN}\n{BODY}\n{END}"),
        ("see @@\n\nand it was cut off", f"{BEGIN}\n{BODY}"),
        ("@@\nthanks", f"{BODY}\n{END}"),
        *(("@@", line) for line in BODY.split()),
    ],
)
def test_secrets_of_other_forms(field, secret):
    assert found(field.replace("@@", secret)) == [(secret, "SECRET")]


TALK = """my password is wrong
the password is not working
my password is unavailable
My password is expired, and the new password is too short.
The password is case-sensitive and the password is stored in a vault.
the password is 8 characters long
I need a password reset, and use password managers.
Forgot password: click the link below
Password: required
I changed my password to something else.
Send the password to support.
The secret is practice, as a token of thanks.
The key is under the mat; pass the salt.
max_tokens=50 token_type=bearer eos_token="</s>"
password=None
password = os.environ["X"]
password = get_password(name)
connect(user=user, password=password)
def login(user: str, password: str):
api_key = settings.API_KEY
password: ********
password: ${DB_PASSWORD}
API_KEY=<your key>
API_KEY=$OPENAI_KEY
password: REDACTED-SECRET-1
{"password": "", "token": null}
{"password": "Password is required"}
fields = ["password", "email"]
PWD=/var/www
mysql -u root -p shop
the bearer of bad news
a pin 2.5 mm wide, on pin 13
pip install sk-learn-and-other-things
{"role":"user","content":"hello"}
{"user": "hello", "assistant": "hi"}
user: I need help
User: hello
User: thanks!
The user is logged in as an admin, and the user interface is slow.
my username is wrong
user = request.user
user=root
Call logger.info and then os.name, or df.info()."""


@pytest.mark.parametrize("text", TALK.splitlines())
def test_talk_of_secrets_and_users_stays(text):
    assert found(text) == []


@pytest.mark.parametrize(
    "field",
    [
        "username: @@",
        "user: @@",
        '{"log": "{"user":"@@","ok":true}"}',
        "login user=@@ ok=1",
        "DB_USER=@@",
        "<userName>@@</userName>",
        "Failed password for @@ from there",
        "Failed password for invalid user @@ from there",
        "session opened for user @@ by (uid=0)",
        "I am logged in as @@.",
        "my username is @@ and it fails",
        "run --user @@",
    ],
)
def test_a_value_after_a_cue_is_a_user_name(field):
    for name in ("nvelde", "n.velde", "d_whitlock77"):
        assert found(field.replace("@@", name)) == [(name, "USERNAME")]


def test_credentials_in_a_url_are_secrets_and_the_rest_is_still_hidden():
    texts = ["https://nvelde:p@ss/w0rd@db.mailhost.org/shop", f"https://mailhost.org/a?token={RANDOM}&id=48213"]
    first, second = hide(texts)
    assert re.fullmatch(r"https://(?!nvelde)\w+:REDACTED-SECRET-1@example\.\w+/(?!shop)\w+", first)
    assert re.fullmatch(r"https://example\.\w+/\w\?token=REDACTED-SECRET-1&\w+=(?!48213)\d+", second)


@pytest.mark.parametrize(
    "field", ["PGPASSWORD=@@", '<add key="ApiKey" value="@@"/>', "mysql -p@@ shop", "redis://:@@@localhost", "Pwd=@@;"]
)
def test_the_cue_of_a_secret_stays(field):
    assert hide([field.replace("@@", "purple-otter", 1)]) == [field.replace("@@", "REDACTED-SECRET-1", 1)]


def test_the_cue_of_a_code_stays():
    (new,) = hide(["Signed: Ingrid Solheim, Lic. 35.087214, Ext. 4412"])
    assert re.fullmatch(r"Signed: \w+ (?!Solheim)\w+, Lic\. \d\d\.(?!087214)\d{6}, Ext\. (?!4412)\d{4}", new)


def test_a_secret_of_several_tokens_leaves_each_its_tag(writer):
    tokens = ["password", "is", "correct", "horse", "battery", "."]
    result = writer.rewrite(tokens=tokens, tags=["O", "O", "B-X", "O", "O", "O"], goal="share", rate=0)
    assert result.tags == ["O", "O", "B-X", *["O"] * (len(result.tokens) - 3)]
    assert set(result.tokens[2:-1]) == {"REDACTED-SECRET-1"}


def test_a_number_in_json_stays_a_number():
    assert json.loads(hide(['{"pin": 4821}'])[0])["pin"] in set(range(1000, 10000)) - {4821}


def test_a_secret_is_hidden_where_it_recurs_and_its_words_stay():
    texts = [
        "password: purple-otter, pwd=summer. So summer or purple-otter.",
        "I typed purple-otter twice.",
        "A purple otter swam all summer.",
    ]
    assert hide(texts) == [
        "password: REDACTED-SECRET-1, pwd=REDACTED-SECRET-2. So REDACTED-SECRET-2 or REDACTED-SECRET-1.",
        "I typed REDACTED-SECRET-1 twice.",
        texts[2],
    ]
    assert hide(texts, surrogates="label")[1] == "I typed [SECRET_1] twice."


@pytest.mark.parametrize("secret", ["secret", "SECRET-1", "password", "example", "REDACTED-"])
def test_a_password_that_is_a_word_of_a_surrogate_withholds_no_row(secret):
    (new,) = hide([f'Mr. Secret, a@mailhost.org, has "password": "{secret}"'])
    assert new.endswith('has "password": "REDACTED-SECRET-1"')


def test_forms_are_found_without_the_share_extra():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['phonenumbers', 'detect_secrets', 'faker', 'stdnum']));"
        "from maskwright.deidentification.find.recognizers import find_by_form as find;"
        "from maskwright.text.languages import get_language as language;"
        "print(*(found.label for found in find(sys.argv[1], language('en'), False)))"
    )
    text = f"(415) 555-2671, +44 20 7946 0321, user=nvelde pwd={RANDOM}"
    labels = subprocess.check_output([sys.executable, "-c", program, text], text=True)
    assert labels.split() == ["PHONE_NUMBER", "PHONE_NUMBER", "USERNAME", "SECRET"]


def test_hiding_urls_alone_hides_their_credentials():
    url = "see https://nvelde:" + "purple-otter@files.mailhost.org/a?token=" + "k3J9xQ2mZ7pL"
    new = maskwright.deidentify(f"{url} and ask Dr. Zwolak", detector="none", hide="URL").text
    assert (re.search("nvelde|otter|mailhost|k3J9", new), new.endswith("Zwolak")) == (None, True)

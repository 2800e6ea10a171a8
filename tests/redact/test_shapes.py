"""Secrets that nobody told the redactor about, and the text that must survive it."""

import json

import pytest

from officer_operator.redact import Redactor
from tests.support.secrets import HEX, Draw, b64, leaks, measured_set, pem, planted

redact = Redactor().redact
draw = Draw(7)
KEY = draw.chars(24)
SHA = draw.chars(40, HEX)
UUID = draw.uuid()
TOKEN = "ghp_" + draw.chars(36)
DASHES = "-" * 5


def masked(template, secret):
    """What stands in the secret's place, provided that all around it stays."""
    before, after = template.split("{}")
    result = redact(before + secret + after)
    assert result.startswith(before) and result.endswith(after), result
    return result[len(before) : len(result) - len(after)]


def is_marker(text):
    return text.startswith("[redacted:") and text.index("]") == len(text) - 1


@pytest.mark.parametrize("plant", planted(), ids=lambda plant: plant.kind)
def test_each_class_is_masked_and_the_rest_stays(plant):
    assert is_marker(masked(plant.text.replace(plant.secret, "{}"), plant.secret))


def test_formats_are_found_in_what_agents_print():
    plants = measured_set(seed=3)
    results = Redactor().redact_all([plant.text for plant in plants])
    assert [
        plant.kind for plant, text in zip(plants, results, strict=True) if leaks(plant.secret, text)
    ] == []


@pytest.mark.parametrize("after", [*",.;:)]}>!?'\"`|&#\\", "\r\n", "\x1b[0m", "é", "…"])
def test_a_vendors_key_is_found_before_any_punctuation(after):
    assert is_marker(masked("use ({}" + after, "gsk_" + draw.chars(52)))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("password: {}", "swordfish"),
        ("password = {}\n", "swordfish"),
        ("password={} user=app", "swordfish"),
        ("PGPASSWORD={} psql", "swordfish"),
        ("[error] DB_PASSWORD={}", "p@ss,w;rd&x(1"),
        ("DB_PASSWORD={}", "ab'cd\"ef9"),
        ("DB_PASSWORD={}", "$uperS3cret!"),
        ("DB_PASSWORD={}", "my-secret-password"),
        ("DB_PASSWORD={}", "super_secret"),
        ("DB_PASSWORD={}", "Correct.Horse.Battery9"),
        ("DB_PASSWORD={}", "pässwörd-9"),
        ("password: {}", "12345678"),
        ("password: {}", "Sword_Fish"),
        ("secret: {}", "correct-horse-battery"),
        ('{"passphrase": "{}"}', "correct horse battery staple"),
        ('{"password": "{}", "a": 1}', 'quote\\"inside'),
        ('password: str = "{}"', "hunter22"),
        ("'password' => '{}',", "hunter22"),
        ('os.environ["API_TOKEN"] = "{}"', KEY),
        ('os.getenv("API_TOKEN", "{}")', KEY),
        ('user.setPassword("{}");', "hunter22"),
        ('<add key="Password" value="{}" />', "hunter22"),
        ("password: |\n  {}\n", "hunter22"),
        ("The password is {}.", "Tr0ub4dor"),
        ("**API key:** `{}`", KEY),
        ("| token | {} |", KEY),
        ("//registry.example.com/:_authToken={}", UUID),
        ("CI_TOKEN={}", SHA),
        ("key: {}", KEY),
        ("API_TOKEN={} next", draw.chars(5000)),
        ('token="{}" next', draw.chars(9000)),
        ("run --password {} now", "swordfish"),
        ("run -password={} now", "swordfish"),
        ("run --from-literal=password={} now", "swordfish"),
        ("mysql -u root -p'{}' shop", "two words"),
        ("docker login \\\n  -u ci \\\n  -p {}", "hunter22"),
        ('echo "{}" | docker login -u ci --password-stdin', "hunter22"),
        ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
        ("CREATE USER app IDENTIFIED WITH 'caching_sha2_password'\n  BY '{}';", "swordfish"),
        ("CREATE USER app IDENTIFIED BY {};", "swordfish"),
        ('alter user app identified by "{}";', "sword fish"),
        ("CREATE ROLE app LOGIN PASSWORD '{}';", "correcthorsebattery"),
        ("psql -c \"alter user app with encrypted password '{}'\"", "it''s SwordFish"),
        ("CREATE LOGIN app WITH PASSWORD = N'{}';", "SwordFish"),
        ("SET PASSWORD FOR 'app'@'%' = '{}';", "swordfish"),
        ("SET PASSWORD = PASSWORD('{}');", "swordfish"),
        ("env:\n  POSTGRES_PASSWORD: {}\n  POSTGRES_DB: shop", "MyDogRex"),
        ("DB_PASSWORD: {}", "CorrectHorseBattery"),
        ("DB_PASSWORD: {}  # rotate\r\n", "Summer.Rain"),
        ("DB_PASSWORD: {}\n", "my dog rex"),
        ("DB_PASSWORD: {}\n", "mysecretpassword"),
        ("echo 'DB_PASSWORD: {}' >> values.yaml", "MyDogRex"),
        ("DB_PASSWORD: {}…", "MyDogR"),
        ("ALTER ROLE app PASSWORD '{}';", ".swordfish"),
        ("JWT_SECRET: {}\n", "MySuperSecret"),
        ('sql.Open("mysql", "app:{}@tcp(db:3306)/shop")', "p@ss:w/rd"),
        ("DSN=app:{}@unix(/run/mysql.sock)/shop", "swordfish"),
        ("jdbc:oracle:thin:app/{}@db:1521/shop", "swordfish"),
        ("machine git.example.com login ci password {}\n", "swordfish"),
        ('machine git.example.com\n  login ci\n  password "{}"\n', "sword fish"),
        ("CREATE USER app IDENTIFIED BY '{}';", "sword\\'fish9"),
        ("GRANT ALL ON shop TO app IDENTIFIED BY {};", "swordfish"),
        ("alter role app password '{}';", "swordfish"),
        ("kind: Secret\ndata:\n\n  a: {}\n", "plum-badger"),
        (
            "kind: Secret\r\nstringData:  # prod\r\n  a: x\r\n \r\n# the database\r\n  b: {}\r\n",
            "plum-badger",
        ),
        ("kind: Secret\nstringData:\n  a: x\n#  b: {}\ntype: Opaque\n\nnote: readable", "plum-badger"),
        ("kind: Secret\nstringData:\n  file: |\n    x\n\n    {}\n", "plum-badger"),
        ("     1\tkind: Secret\n     2\tdata: &shared\n     3\t\n     4\t  'a': {}\n", "plum-badger"),
        ("kind: Secret\nstringData: {a: x, b: {}, c: 'y'}\n", "plum-badger"),
        ("kind: Secret\nstringData: {a: '{}'}\n", "plum badger"),
        ("db.internal:5432:shop:app:{}\n", "swordfish"),
        ("port 6379\nrequirepass {}\n", "swordfish"),
        ('masterauth "{}"', "sword fish"),
        ("redis-server --requirepass {} --port 1", "swordfish"),
        ('["redis-server", "--requirepass", "{}"]', "swordfish"),
        ("sqlcmd -S db -U sa -P {} -Q 'select 1'", "SwordFish"),
        ("ldapsearch -D cn=admin -w {} -b dc=example", "swordfish"),
        ("htpasswd -b .htpasswd bob {}", "swordfish"),
        ("htpasswd -c -B -C 10 -b users bob '{}' && ls", "sword fish"),
        ("htpasswd -Bbn bob {} > users", "swordfish"),
        ("echo 'bob:{}' | sudo chpasswd", "swordfish"),
        ("gh secret set DEPLOY --body {}", "swordfish"),
        ("vault login {}", KEY),
        ("I tried {}, in vain", "hqt_" + draw.chars(48, HEX)),
        ("CCD_BEARER={}", draw.chars(64, HEX)),
        ('{"bearer": "{}"}', draw.chars(64, HEX)),
        ("viewer-password: {}", draw.chars(32, HEX)),
        ("apiVersion: v1\ndata:\n  db: {}\n  z…", b64("Tr0ub4dor&3x")),
        ("kind: List\nitems:\n- apiVersion: v1\n  data:\n    db: {}", b64("tiger")),
        ("     1→apiVersion: v1\n     2→data:\n     3→  db: {}\n", draw.base64(18)),
        ('{\n    "apiVersion": "v1",\n    "data": {\n        "db": "{}",\n', b64("swordfish")),
        ('{"out": "apiVersion: v1\\ndata:\\n  db: {}\\n"}', b64("swordfish")),
        ("requests.get(url, auth=('me', '{}'))", "hunter22"),
        ("kubectl create secret generic app --from-literal=upstream={}", KEY),
        ("sshpass -p {} ssh host", "hunter22"),
        ("amqp://app:{}@broker:5672/x and me@example.com", "p@ss/w0rd"),
        ("https://me@example.com:{}@git.example.com/x", "hunter22"),
        ("https://app:{}@example.com", "12345"),
        ('{"Authorization": "Bearer {}"}', "abcdefghijklmnop"),
        ("authorization: {}", KEY),
        ("Authorization: Digest {}", f'username="me", response="{KEY}"'),
        ("GHP is {}", "GHP_" + "A" * 20),
        ("it is {}", "sk-" + "x1" * 12),
        ("it is {}", "sk-test-" + "a" * 20),
        ("a prefix{}", TOKEN),
        ("it is {}", TOKEN[:9] + "\u200b" + TOKEN[9:]),
        ("see {} there", b64(f"token is {TOKEN}")),
        ('{"kind":"Secret","data":{"dsn":"{}"}}', b64("swordfish")),
        ("kind: Secret\nstringData:\n  dsn: {}\ntype: Opaque", "two words"),
    ],
    ids=lambda value: value[:30],
)
def test_a_secret_is_masked_whole(template, secret):
    assert is_marker(masked(template, secret))


@pytest.mark.parametrize(
    "text",
    [
        SHA,
        f"commit {SHA}\nAuthor: A <a@example.com>\n",
        f"GIT_SHA={SHA} BASE={SHA} RUN_ID={KEY}",
        f"cache key: {SHA}",
        f"image: app@sha256:{draw.chars(64, HEX)}\n{draw.chars(64, HEX)}\n",
        f"{UUID}\nSESSION={UUID}\nkey: {UUID}",
        f"+ git checkout {SHA}",
        "@@ -1 +1 @@\n- old = compute(a)\n+ new = compute(a, b)\n+ return new",
        f'+ "integrity": "sha512-{draw.base64(64)}"',
        "token = get_token()",
        "TOKEN=$(gh auth token)",
        "api_key = os.environ['API_KEY']",
        "const token = await fetchToken(user);",
        "self.password = password",
        "connect(password=db_password, token=self.token)",
        "Client(api_key=settings.OPENAI_API_KEY)",
        "secret = base64.b64decode(raw)",
        "token = sha256(body)",
        "pwd = os.getcwd()\nself.proxy_auth = proxy_auth\nsend(auth=req.raw_auth)",
        "def sign(private_key: ed25519.Ed25519PrivateKey): authorization = base64.decode(raw)",
        "password: string;\n  token: Optional[str] = None",
        "if token == expected_value:",
        "password: ${{ secrets.DB_PASSWORD }}\ntoken: $GITHUB_TOKEN\nsecret: <your-secret>",
        "password: ********",
        "export API_KEY=sk-ant-...",
        "max_tokens: 200000, input_token=1234567",
        "secretName: my-app-tls\ntokenSecretRef: {name: hq-token, key: token}",
        "PWD=/home/agent/work\nTOKEN_FILE=/var/run/secrets/token\nprivate_key: ~/.ssh/id_ed25519",
        "NODE_ENV=production PATH=/usr/local/bin:/usr/bin",
        "Token: expired yesterday, so the password is required again.",
        "Bearer authentication uses the Authorization: header.",
        'headers = {"Authorization": f"Bearer {token}"}',
        "echo $PASSWORD | docker login --password-stdin -u ci; mkdir -p build; mysql -p shop",
        "https://example.com:8080/a@b git@github.com:team/app.git postgres://app:${PASSWORD}@db/app",
        "pip install sk-learn-model-selection-tools; task_test_everything_works",
        f'if line.startswith("{DASHES}BEGIN RSA PRIVATE KEY{DASHES}"):\n    return parse_private_key(line)',
        "DB_PASSWORD: SecretStr\nAPI_SECRET: string\nPASSWORD: Optional[str]\nDB_PASSWORD: str = Field()",
        "DB_PASSWORD: dbPassword\nDB_PASSWORD: adminLogin,\nDB_PASSWORD: process.env.PG\nDB_PASS: Config.PASSWORD",
        "DB_PASSWORD: !Ref Login\nDB_PASSWORD: *shared\nDB_PASSWORD_FILE: Somewhere\nPASSED: TestEverything",
        "DB_PASSWORD: the password of the database\nDB_PASSWORD: not set\nDB_PASSWORD: Required.",
        "print('password ' + name + '!'); ALTER ROLE app PASSWORD '%s'; IDENTIFIED BY RANDOM PASSWORD",
        'Each is identified by "name", and a user is identified by email.',
        'Sprintf("%s:%s@tcp(%s)/shop"); root@tcp(db:3306)/shop; app:${PASS}@tcp(db)/shop',
        "Set requirepass before you start.\nrequirepass $REDIS_PASSWORD",
        "htpasswd -c users bob\nhtpasswd -b users bob $PASS\nhtpasswd is a tool for this; sqlcmd -S db -p 1",
        f"apiVersion: v1\ndata:\n  mode: true\n  port: '5432'\n  cpu: 100m\n  db: postgres\n  commit: {SHA}\n",
        f"apiVersion: v1\ndata:\n  logo: {b64('turquoise')}\nkind: ConfigMap\n",
        "The password 'reset' flow is broken. Users are IDENTIFIED BY their email.",
        "kind: ConfigMap\ndata:\n  colour: turquoise\n",
        "src/components/navigation/SidebarNavigationItem\nAbstractSingletonProxyFactoryBeanBuilder\n",
        "line one\r\n\r\n\ufeffline two\t\x1b[1mbold\x1b[0m 100% \\n",
    ],
    ids=lambda text: text[:30],
)
def test_text_without_a_secret_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "template", ["{}…", "got {}… [truncated 9 bytes]", 'x "{}…', "curl -H 'X: {}…\nnext"]
)
@pytest.mark.parametrize(
    "word", ["ghp_a", "sk-ant", "AKIAZ", "eyJhb", "x9Qz", KEY[:9], SHA[:12], "hq-token-81"]
)
def test_a_cut_token_is_masked(template, word):
    assert masked(template, word) == "[redacted:cut]"


@pytest.mark.parametrize("template", ["password={}…", "postgres://app:{}…"])
def test_a_cut_password_is_masked(template):
    assert is_marker(masked(template, "swor"))


@pytest.mark.parametrize(
    "word",
    [
        "Loading",
        "implementati",
        "getUserByEm",
        "/home/agent/src/ma",
        f"/tmp/claude-501/{UUID[:15]}",
        "src/redact/v2/rul",
        "https://example.com/docs/v1/pa",
        "2027-01-02T10:0",
        "README.m",
        "row7-" + "A" * 10,
        "test_cut_wo",
        "日本語",
    ],
)
def test_cut_prose_and_paths_stay(word):
    assert redact(f"see {word}…") == f"see {word}…"


@pytest.mark.parametrize("wrap", [str, json.dumps])
def test_a_cut_anywhere_in_a_pem_block_leaks_nothing(wrap):
    _, body, text = pem(draw, size=120)
    text = wrap(text)
    for size in range(len(text)):
        assert not leaks(body, redact(text[:size] + "…"), piece=4), size


def test_a_forged_marker_hides_nothing():
    assert not leaks(TOKEN, redact(f"[redacted:{TOKEN}]"))

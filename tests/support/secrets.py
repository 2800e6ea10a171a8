"""Planted secrets, drawn at run time so that nothing shaped like a key is ever committed.

for plant in planted():
    assert not leaks(plant.secret, redactor.redact(plant.text))
"""

import base64
import json
import random
import re
import string
import textwrap
import urllib.parse
import uuid
from typing import NamedTuple

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
URLSAFE = ALNUM + "-_"
UPPER = string.ascii_uppercase + string.digits
BASE32 = string.ascii_uppercase + "234567"


class Plant(NamedTuple):
    kind: str
    secret: str
    text: str


def leaks(secret, text, piece=8):
    """Whether any `piece` characters in a row of the secret are in the text."""
    text = re.sub(r"\[redacted:[\w.-]+\]", "\0", text)  # a rule's name may spell a key's prefix
    lines = [line for line in secret.split("\n") if line]
    return any(line[at : at + piece] in text for line in lines for at in range(max(1, len(line) - piece + 1)))


def b64(text):
    return base64.b64encode(text.encode() if isinstance(text, str) else text).decode()


class Draw(random.Random):
    def chars(self, count, alphabet=ALNUM):
        return "".join(self.choices(alphabet, k=count))

    def digits(self, count):
        return self.choice("123456789") + self.chars(count - 1, string.digits)

    def uuid(self):
        return str(uuid.UUID(int=self.getrandbits(128), version=4))

    def base64(self, size):
        return b64(self.randbytes(size))

    def jwt(self):
        parts = [
            b'{"alg":"HS256","typ":"JWT"}',
            json.dumps({"sub": self.uuid()}).encode(),
            self.randbytes(32),
        ]
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)

    def password(self):
        """As a generator draws one, or as a person makes one up."""
        word = self.choice(["Tr0ub4dor", "wintermute", "Marzipan", "quokka", "Zeppelin", "gr33nhouse"])
        return self.choice(
            [
                self.chars(self.randint(12, 24)),
                self.chars(4) + self.chars(12, ALNUM + "!#%*+^~") + self.chars(2),
                word + self.digits(4) + self.choice(["", "!"]),
            ]
        )


def _armoured(label, body):
    dashes = "-" * 5
    return f"{dashes}BEGIN {label}{dashes}\n{body}\n{dashes}END {label}{dashes}\n"


def pem(draw, label="RSA PRIVATE KEY", size=1190, width=64):
    body = "\n".join(textwrap.wrap(draw.base64(size), width))
    return Plant("pem", body, _armoured(label, body))


# Formats that tell themselves apart, by the variable that usually holds them.
PREFIXED = {
    "GITHUB_TOKEN": lambda d: f"gh{d.choice('pousr')}_" + d.chars(36),
    "GH_TOKEN": lambda d: "github_pat_" + d.chars(22) + "_" + d.chars(59),
    "GITLAB_TOKEN": lambda d: "glpat-" + d.chars(20, URLSAFE),
    "OPENAI_API_KEY": lambda d: "sk-proj-" + d.chars(74, URLSAFE) + b64("OpenAI") + d.chars(74, URLSAFE),
    "ANTHROPIC_API_KEY": lambda d: "sk-ant-api03-" + d.chars(93, URLSAFE) + "AA",
    "CLAUDE_CODE_OAUTH_TOKEN": lambda d: "sk-ant-oat01-" + d.chars(95, URLSAFE),
    "OPENROUTER_API_KEY": lambda d: "sk-or-v1-" + d.chars(64, HEX),
    "AWS_ACCESS_KEY_ID": lambda d: d.choice(["AKIA", "ASIA"]) + d.chars(16, BASE32),
    "SLACK_BOT_TOKEN": lambda d: f"xox{d.choice('abprs')}-{d.digits(12)}-{d.digits(13)}-{d.chars(24)}",
    "STRIPE_SECRET_KEY": lambda d: f"{d.choice('sr')}k_{d.choice(['live', 'test'])}_" + d.chars(24),
    "STRIPE_WEBHOOK_SECRET": lambda d: "whsec_" + d.chars(32),
    "GOOGLE_API_KEY": lambda d: "AIza" + d.chars(35, URLSAFE),
    "GOOGLE_CLIENT_SECRET": lambda d: "GOCSPX-" + d.chars(28, URLSAFE),
    "HF_TOKEN": lambda d: "hf_" + d.chars(34, string.ascii_letters),
    "NPM_TOKEN": lambda d: "npm_" + d.chars(36),
    "TWINE_PASSWORD": lambda d: "pypi-" + "AgEIcHlwaS5vcmc" + d.chars(140, URLSAFE),
    "ID_TOKEN": Draw.jwt,
    "SENDGRID_API_KEY": lambda d: "SG." + d.chars(22, URLSAFE) + "." + d.chars(43, URLSAFE),
    "TWILIO_API_KEY": lambda d: "SK" + d.chars(32, HEX),
    "DIGITALOCEAN_TOKEN": lambda d: "dop_v1_" + d.chars(64, HEX),
    "DOCKERHUB_TOKEN": lambda d: "dckr_pat_" + d.chars(27, URLSAFE),
    "DATABRICKS_TOKEN": lambda d: "dapi" + d.chars(32, HEX),
    "SHOPIFY_TOKEN": lambda d: "shpat_" + d.chars(32, HEX),
    "VAULT_TOKEN": lambda d: "hvs." + d.chars(95, URLSAFE),
    "GRAFANA_TOKEN": lambda d: "glsa_" + d.chars(32) + "_" + d.chars(8, HEX),
    "LINEAR_API_KEY": lambda d: "lin_api_" + d.chars(40),
    "NOTION_TOKEN": lambda d: "ntn_" + d.digits(11) + d.chars(35),
    "POSTMAN_API_KEY": lambda d: "PMAK-" + d.chars(24, HEX) + "-" + d.chars(34, HEX),
    "PULUMI_ACCESS_TOKEN": lambda d: "pul-" + d.chars(40, HEX),
    "GROQ_API_KEY": lambda d: "gsk_" + d.chars(52),
    "XAI_API_KEY": lambda d: "xai-" + d.chars(80),
    "PERPLEXITY_API_KEY": lambda d: "pplx-" + d.chars(48),
    "REPLICATE_API_TOKEN": lambda d: "r8_" + d.chars(37),
    "SENTRY_AUTH_TOKEN": lambda d: "sntryu_" + d.chars(64, HEX),
    "SUPABASE_ACCESS_TOKEN": lambda d: "sbp_" + d.chars(40, HEX),
    "TAILSCALE_AUTHKEY": lambda d: "tskey-auth-" + d.chars(12) + "-" + d.chars(33),
    "TELEGRAM_BOT_TOKEN": lambda d: d.digits(10) + ":AA" + d.chars(33, URLSAFE),
    "DOPPLER_TOKEN": lambda d: "dp.pt." + d.chars(43),
    "GEM_HOST_API_KEY": lambda d: "rubygems_" + d.chars(48, HEX),
    "AZURE_CLIENT_SECRET": lambda d: d.chars(3) + "8Q~" + d.chars(34),
    "ATLASSIAN_API_TOKEN": lambda d: "ATATT3" + d.chars(177, URLSAFE) + "=" + d.chars(8, "0123456789ABCDEF"),
    "SOPS_AGE_KEY": lambda d: "AGE-SECRET-" + "KEY-1" + d.chars(58, "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L"),
}
# Formats that only a name or a place gives away.
OPAQUE = {
    "AWS_SECRET_ACCESS_KEY": lambda d: d.base64(30),
    "AZURE_STORAGE_KEY": lambda d: d.base64(64),
    "DD_API_KEY": lambda d: d.chars(32, HEX),
    "CLOUDFLARE_API_TOKEN": lambda d: d.chars(40, URLSAFE),
    "HEROKU_API_KEY": Draw.uuid,
    "MISTRAL_API_KEY": lambda d: d.chars(32),
    "TWILIO_AUTH_TOKEN": lambda d: d.chars(32, HEX),
    "VERCEL_TOKEN": lambda d: d.chars(24),
    "WANDB_API_KEY": lambda d: d.chars(40, HEX),
    "SECRET_KEY_BASE": lambda d: d.chars(128, HEX),
    "DB_PASSWORD": Draw.password,
    "SMTP_PASS": Draw.password,
}


def _camel(name):
    first, *rest = name.lower().split("_")
    return first + "".join(map(str.title, rest))


def _quoted(secret):
    return urllib.parse.quote(secret, safe="")


# What agents print around a name and its secret.
NAMED_SETTINGS = {
    "env dump": lambda n, s: f"HOME=/home/agent\n{n}={s}\nLANG=C.UTF-8",
    "export": lambda n, s: f"export {n}='{s}' && make deploy",
    "shell trace": lambda n, s: f"+ set -e\n+ {n}={s}\n+ ./deploy.sh",
    "yaml": lambda n, s: f"service:\n  {n.lower()}: {s}\n  replicas: 2",
    "pod env": lambda n, s: f"    env:\n    - name: {n}\n      value: {s}\n",
    "json": lambda n, s: json.dumps({"region": "eu", _camel(n): s, "retries": 3}),
    "json in json": lambda n, s: json.dumps({"stdout": json.dumps({n.lower(): s}, indent=1), "code": 0}),
    "env in json": lambda n, s: json.dumps({"stdout": f"TERM=xterm\n{n}={s}\nUSER=agent\n"}),
    "diff": lambda n, s: f'@@ -1,2 +1,2 @@\n import os\n-{n} = os.environ["{n}"]\n+{n} = "{s}"',
    "numbered listing": lambda n, s: f"     1→# local\n     2→{n}={s}\n     3→DEBUG=1",
    "coloured": lambda n, s: f"\x1b[35m.env\x1b[m:\x1b[01;31m\x1b[K{n}\x1b[m\x1b[K=\x1b[32m{s}\x1b[0m",
    "call": lambda n, s: f'client = Client({n.lower()}="{s}", timeout=5)',
    "flag": lambda n, s: f"deploy --{n.lower().replace('_', '-')} {s} --verbose",
    "docker run": lambda n, s: f"docker run --rm -e {n}={s} app:1.4",
    "curl header": lambda n, s: (
        f"curl -s -H 'X-{n.title().replace('_', '-')}: {s}' https://api.example.com/v1"
    ),
    "curl user": lambda n, s: f"curl -u 'deploy:{s}' https://api.example.com/v1",
    "connection string": lambda n, s: f"could not reach postgres://app:{s}@db.example.com:5432/app",
    "xml": lambda n, s: f"<server><{_camel(n)}>{s}</{_camel(n)}></server>",
    "base64 of a file": lambda n, s: "config: " + b64(f"# settings\n{n}={s}\n"),
}
# These give no name, so only a format that tells itself apart can be found.
BARE_SETTINGS = {
    "alone": lambda s: s,
    "before a comma": lambda s: f"I tried {s}, which was refused",
    "before a full stop": lambda s: f"The one in use is {s}.",
    "in brackets": lambda s: f"401 Unauthorized ({s})",
    "coloured by grep": lambda s: f"notes.txt: \x1b[01;31m\x1b[K{s[:6]}\x1b[m\x1b[K{s[6:]}",
    "after an escaped newline": lambda s: json.dumps({"out": f"created\n{s}\n"}),
    "in an encoded URL": lambda s: "https://example.com/?next=" + _quoted(f"/hook?v={s}&a=1"),
}


def planted(seed=0):
    """One secret of each class that the redactor promises to find by shape, in a line or a few."""
    draw = Draw(seed)
    plants = [
        Plant(name, secret, f"I tried {secret}, which was refused")
        for name, make in PREFIXED.items()
        for secret in [make(draw)]
    ]
    for kind, secret, template in [
        ("aws secret", draw.base64(30), "aws_secret_access_key = {}"),
        ("aws configure", draw.base64(30), "aws configure set aws_secret_access_key {}"),
        ("kubeconfig key", draw.base64(300), "users:\n- user:\n    client-key-data: {}\n"),
        ("kubeconfig certificate", draw.base64(300), "users:\n- user:\n    client-certificate-data: {}\n"),
        ("authorization", draw.chars(24), "> Authorization: Token {}"),
        ("bearer", draw.chars(20), "retry with Bearer {} instead"),
        ("basic", b64("deploy:" + draw.chars(12)), 'curl -H "Authorization: Basic {}" localhost'),
        ("cookie", draw.chars(26), "Cookie: theme=dark; sessionid={}; lang=en"),
        ("set-cookie", draw.chars(26), "< set-cookie: sid={}; Path=/; HttpOnly"),
        ("signature", draw.chars(64, HEX), "https://files.example.com/a.zip?X-Amz-Signature={}&x-id=Get"),
        ("sas", draw.chars(43), "https://files.example.com/a.zip?sv=2024&sig={}"),
        ("token parameter", draw.chars(20), "GET /feed?access_token={}&page=2"),
        ("url password", draw.password(), "redis://default:{}@cache.example.com:6379/0"),
        ("url token", draw.chars(32), "git clone https://{}@git.example.com/team/app.git"),
        ("webhook", f"T{draw.chars(8, UPPER)}/{draw.chars(24)}", "https://hooks.slack.com/services/{}"),
        ("password flag", draw.password(), "helm repo add team --password {} --username ci"),
        ("token flag", draw.chars(20), "kubectl --token={} get pods"),
        ("secret flag", draw.chars(20), "login --client-secret '{}'"),
        ("key flag", draw.chars(20), "upload --api-key {}"),
        ("registry login", draw.password(), "docker login -u ci -p {} registry.example.com"),
        ("mysql", draw.password(), "mysql -h db -u root -p{} shop"),
        ("credential key", draw.password(), "database:\n  password: {}\n"),
        ("ado.net", draw.chars(14), "Server=db;User Id=sa;Password={};Encrypt=true"),
        ("netrc", draw.chars(20), "machine git.example.com login ci password {}"),
        ("uppercase assignment", draw.chars(28), "UPSTREAM={} ./run"),
        ("exported assignment", draw.chars(28), 'export UPSTREAM="{}"'),
        ("shell trace", draw.chars(28), "+ ./publish release {}"),
        ("base64 line", draw.base64(48), "contents:\n{}\ndone"),
        ("secret manifest", b64(draw.chars(11)), "apiVersion: v1\ndata:\n  dsn: {}\nkind: Secret\n"),
        ("cut token", "ghp_" + draw.chars(9), "git push with {}…"),
        ("cut token in quotes", "sk-" + draw.chars(9), 'headers = ["{}…'),
        ("cut opaque token", draw.chars(14), "send {}… and more"),
    ]:
        plants.append(Plant(kind, secret, template.format(secret)))
    key = pem(draw)
    return [*plants, key, Plant("pem without end", key.secret, key.text[: key.text.rindex("\n-")])]


def measured_set(seed=0, rounds=1):
    """Every format in every setting that it can be found in. `kind` is the setting."""
    draw = Draw(seed)
    plants = []
    for _ in range(rounds):
        for name, make in {**PREFIXED, **OPAQUE}.items():
            for kind, setting in NAMED_SETTINGS.items():
                secret = make(draw)
                text = setting(name, secret)
                if kind == "base64 of a file":
                    secret = text[-(len(secret) * 4 // 3) :]
                plants.append(Plant(kind, secret, text))
            for kind, bare_setting in BARE_SETTINGS.items() if name in PREFIXED else ():
                secret = make(draw)
                plants.append(Plant(kind, secret, bare_setting(secret)))
        for label, size, width in [("RSA PRIVATE KEY", 1190, 64), ("OPENSSH PRIVATE KEY", 250, 70)] * 2:
            _, body, text = pem(draw, label, size, width)
            lines = text.splitlines()
            for wrapped in [
                text,
                json.dumps({"private_key": text}),
                textwrap.indent(text, "    "),
                textwrap.indent(text, "+"),
                "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines, 1)),
                " ".join(lines),
                "\r\n".join(lines),
                "\n".join(lines[2:]),
                text[:200] + "…",
            ]:
                plants.append(Plant("wrapped PEM", body, wrapped))
    return plants


def encodings(value):
    """A known value as tools print it: (name, the part that must not survive, the whole text)."""
    data = value.encode()
    forms = {
        "plain": value,
        "url": _quoted(value),
        "form": urllib.parse.quote_plus(value),
        "json": json.dumps(value)[1:-1],
        "json twice": json.dumps(json.dumps(value)[1:-1])[1:-1],
        "hex": data.hex(),
    }
    plants = [Plant(name, form, f"got {form} back") for name, form in forms.items()]
    for offset in range(3):
        for name, encoder in [("base64", base64.b64encode), ("url-safe base64", base64.urlsafe_b64encode)]:
            whole = encoder(b"\xfe" * (48 + offset) + data + b"\xfe" * 5).decode()
            core = whole[68 : 64 + len(data) * 4 // 3]
            plants.append(Plant(f"{name} at {offset}", core, f"got {whole} back"))
            plants.append(
                Plant(f"wrapped {name} at {offset}", core, f"got {whole[:76]}\n  {whole[76:]} back")
            )
    return plants

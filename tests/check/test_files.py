import gc
import json
import re

import pytest
import yaml
from click.testing import CliRunner

from officer_operator.api.names import API_VERSION, HQ_URL_ANNOTATION, OFFICER_LABEL, SCHEMA_LABEL
from officer_operator.cli.main import main
from tests.rollout.manifests import KINDS, URL, officer, pod, workload
from tests.support.commands import officerctl

OFFICER = """\
apiVersion: officer-operator.dev/v1alpha1
kind: Officer
metadata:
  name: web
spec:
  id: release:web
  hq:
    url: https://hq.example.com/api/v1
"""
CLAIM = """\
apiVersion: officer-operator.dev/v1alpha1
kind: ClaimedItem
metadata: {generateName: item-}
spec:
  officerRef: {name: web}
  itemID: 4711
  instanceRef: {name: agent-0}
"""
FORWARDS = {
    "transcript": {"enabled": True},
    "hq": {"url": URL, "tokenSecretRef": {"name": "hq"}},
    "ccd": {"bearerSecretRef": {"name": "ccd"}},
}


@pytest.fixture(autouse=True)
def collector():
    """The command turns it off, for the rest of a process that it takes for its own."""
    yield
    gc.enable()


def dump(*objects):
    return yaml.safe_dump_all(objects)


def check(*args, stdin=None):
    """The exit code, and the findings without the summary."""
    result = CliRunner().invoke(main, ["check", *map(str, args or ["-"])], stdin, catch_exceptions=False)
    return result.exit_code, result.stdout.splitlines()[:-1]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def within(namespace, body):
    return body | {"metadata": body["metadata"] | {"namespace": namespace}}


def test_a_pipe_needs_no_cluster():
    done = officerctl("check", "-", input=dump(officer(2), workload(2)), env={"KUBECONFIG": "/none"})
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "Checked 1 Officer, 0 ClaimedItems and 1 other object: 0 faults.\n"


PAIR = [officer(2), workload(1)]
SPELLINGS = {
    "documents": dump(*PAIR),
    "empty documents": f"---\n# nothing\n---\n{dump(*PAIR)}...\n---\n",
    "CRLF": dump(*PAIR).replace("\n", "\r\n"),
    "BOM": "\ufeff" + dump(*PAIR),
    "UTF-16": dump(*PAIR).encode("utf-16"),
    "Latin-1 comment": b"# caf\xe9\n" + dump(*PAIR).encode(),
    "List": dump({"apiVersion": "v1", "kind": "List", "items": PAIR}),
    "nested List": dump({"kind": "List", "items": [{"kind": "OfficerList", "items": PAIR[:1]}, PAIR[1]]}),
    "flow style": yaml.safe_dump({"kind": "List", "items": PAIR}, default_flow_style=True),
    "JSON array": "\ufeff" + json.dumps([*PAIR, {"note": "😀"}], indent="\t"),
    "JSON floats": json.dumps([officer(2, schemaVersion=2.0), PAIR[1]]),
    "JSON stream": "\n".join(map(json.dumps, PAIR)),
    "JSON documents": "\n---\n".join(map(json.dumps, PAIR)),
    "anchors": f"""
        kind: List
        shared: [&on {{enabled: yes, forwarder: Operator}}, &url {URL}]
        items:
        - apiVersion: {API_VERSION}
          kind: Officer
          metadata: {{name: web, labels: , creationTimestamp: null}}
          spec: {{id: "a:b", hq: {{url: *url}}, config: {{}},
            ccd: ~, transcript: {{forwarder: Consumer, <<: *on}}}}
        - {json.dumps(PAIR[1])}
    """,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_one_fault(spelling):
    code, (finding,) = check(stdin=SPELLINGS[spelling])
    assert code == 1
    assert "Deployment server: declares schema 1, but the Officer web in <stdin> needs schema 2" in finding


def test_every_fault_has_its_file_line_object_and_remedy(tmp_path):
    faulty = OFFICER + "  transcipt: {}\n  schemaVersion: 1\n  config: {values: {a: 1}, since: {a: 3}}\n"
    files = {
        "a.yaml": faulty,
        "b/claim.YML": CLAIM + "  claimedAt: 2027-01-02 10:00:00Z\n",
        "c.json": '{"apiVersion',
    }
    code, findings = check(write(tmp_path, files))
    assert code == 1
    assert [finding.removeprefix(f"{tmp_path}/") for finding in findings] == [
        "a.yaml:9: Officer web: spec.transcipt: unknown field: did you mean transcript?",
        "a.yaml:10: Officer web: spec.schemaVersion: 1 is below the 3 that the key a needs:"
        " raise it to 3, or remove the key",
        "b/claim.YML:8: ClaimedItem item-: spec.claimedAt: not RFC 3339: write it as 2027-01-02T10:00:00Z",
        "c.json:1: not valid YAML or JSON: found unexpected end of stream while scanning a quoted scalar",
    ]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (OFFICER + "  suspend: 'true'\n", "spec.suspend: .*without quotes"),
        (OFFICER + "  id: release:other\n", ":9: .*spec.id: appears twice"),
        (OFFICER + "transcript: {}\n", "transcript: unknown field"),
        (OFFICER + "  transcript: {enabled: true}\n", "needs ccd.bearerSecretRef"),
        (OFFICER + "  config: {values: {hq_url: x}}\n", "set spec.hq.url instead"),
        (OFFICER + "  imageSchemas: [{regex: '(', schemaVersion: 1}]\n", "not an RE2 expression"),
        (OFFICER + '  "\\e[2J": 1\n', r"spec.\\x1b\[2J: unknown field"),
        (OFFICER + dump(workload()), "put --- between them"),
        (OFFICER.replace("v1alpha1", "v1"), f"apiVersion: must be {API_VERSION}"),
        (OFFICER.replace("officer-operator.dev", "officer-operator.io"), "apiVersion: must be"),
        (OFFICER.replace("kind: Officer", "kind: officer"), "kind: must be Officer or ClaimedItem"),
        (OFFICER.replace("name: web", "name: Web"), "metadata.name: "),
        (OFFICER.replace("name: web", "name: web-"), "metadata.name: "),
        (OFFICER.replace("name: web", "labels: {}"), "metadata.name: Field required"),
        (OFFICER.partition("spec:")[0], "spec: Field required"),
        (OFFICER.partition("spec:")[0] + "spec: [1]", "spec: .*indentation"),
        (CLAIM.replace("4711", "a/b"), "safe as one URL path segment"),
        (CLAIM.replace("4711", "y"), "itemID must be"),
        (dump(workload("v2")), "is malformed: write a whole number"),
        (dump(workload(2)).replace("'2'", "2"), "in quotes"),
        (dump(officer(), workload(image=["a"])), "pod spec is malformed"),
        (
            dump(officer(), {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web-config"}}),
            "not own",
        ),
        ("a: {{ .Values.a }}\n", "needs rendering"),
        ("a: *missing\n", "no anchor"),
        ("a: \0 ", "not valid YAML"),
        ("[" * 100_000, "levels deep"),
        ("[" * 200 + "]" * 200, "levels deep"),
        ("- &a x\n" + "- &a [*a]\n" * 200, "levels deep"),
        ("a:\n\tb: 1\n", "indent with spaces"),
        ("- " * 100_000, "deep|depth"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "aliases stand for",
        ),
    ],
    ids=lambda value: value[-30:].encode("unicode_escape").decode(),
)
def test_faults(text, fault):
    code, (finding,) = check(stdin=text)
    assert code == 1
    assert re.search(fault, finding)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "just text",
        CLAIM + "  claimedAt: 2027-01-02T10:00:00Z\n",
        CLAIM.replace("4711", "12:30"),
        OFFICER + "status: {fromALaterRelease: 1}\n",
        "apiVersion: police.example.com/v1\nkind: Officer\nspec: {badge: 7}\n",
        "apiVersion: v1\nkind: Service\nmetadata: 3\nspec: {a: 1, a: !Ref b}\n",
        dump(officer(2), workload(1) | {"apiVersion": "example.com/v1"}),
        dump(officer(2), workload(1, config_map="other-config"), workload(1, via=None)),
        dump(officer(2, config=None, transcript=None), workload(1)),
        dump(officer(2), workload(1, "ReplicaSet", spec={"replicas": 0})),
        dump(within("a", officer(2)), within("b", workload(1))),
        dump(
            officer(2, imageSchemas=[{"regex": "server:2", "schemaVersion": 2}]),
            workload(1, image="server:2"),
        ),
    ],
    ids=range(13),
)
def test_sound_or_not_ours(text):
    assert check(stdin=text) == (0, [])


@pytest.mark.parametrize("consumer", [pod(2), *(workload(2, kind) for kind in KINDS)], ids=["Pod", *KINDS])
def test_every_kind_of_consumer(consumer):
    code, (finding,) = check(stdin=dump(officer(3), consumer))
    assert code == 1
    assert "needs schema 3 (tiers)" in finding


def test_a_label_on_the_workload_rather_than_its_pods():
    misplaced = workload()
    misplaced["metadata"]["labels"] = {SCHEMA_LABEL: "2"}
    _, (finding,) = check(stdin=dump(officer(2), misplaced))
    assert finding.endswith("to the pod template")


def test_an_object_without_a_namespace_may_land_in_any_unless_told():
    text = dump(within("agents", officer(2)), workload(1))
    assert [check(*flags, "-", stdin=text)[0] for flags in ([], ["-n", "agents"], ["-n", "other"])] == [
        1,
        1,
        0,
    ]


def test_namesakes_in_sibling_folders_keep_to_their_own_workloads(tmp_path):
    files = {
        f"{stage}/{name}.yaml": dump(make(schema))
        for stage, schema in (("prod", 1), ("staging", 2))
        for name, make in (("officer", officer), ("apps/server", workload))
    }
    assert check(write(tmp_path, files)) == (0, [])


def test_a_repository_with_other_things_in_it(tmp_path):
    files = {
        "officer.yaml": OFFICER,
        "tsconfig.json": "{ // comment\n: :",
        ".git/old.yaml": OFFICER + "  gone: 1\n",
        "chart/Chart.yaml": "apiVersion: v2",
        "chart/templates/a.yaml": "apiVersion: {{ .Values.a }}",
        "prod/kustomization.yaml": "patches: [{path: patch.yaml}]",
        "prod/patch.yaml": OFFICER.partition("spec:")[0],
    }
    code, findings = check(write(tmp_path, files), tmp_path / "officer.yaml")
    assert code == 0
    assert [re.search("pipe `(.*?)`", finding)[1] for finding in findings] == [
        "helm template",
        "kustomize build",
    ]


def test_a_missing_file_is_a_fault_and_the_rest_is_checked(tmp_path):
    code, findings = check(tmp_path / "absent.yaml", "-", stdin=dump(*PAIR))
    assert (code, len(findings)) == (1, 2)
    assert findings[0].endswith("absent.yaml: cannot be read: No such file or directory")


@pytest.mark.parametrize(("url", "code"), [(URL, 0), (f"{URL}/", 0), ("https://elsewhere.example.com", 1)])
def test_the_token_secret_must_name_the_hq(url, code):
    metadata = {"name": "hq", "annotations": {HQ_URL_ANNOTATION: url}}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
    assert check(stdin=dump(officer(**FORWARDS), secret))[0] == code


def test_a_misspelt_key_of_the_metadata_is_a_fault():
    manifest = officer()
    manifest["metadata"]["namepsace"] = "team"
    code, (finding,) = check(stdin=dump(manifest))
    assert code == 1 and finding.endswith("metadata.namepsace: unknown field: did you mean namespace?")


def test_a_syntax_error_quotes_nothing():
    code, (finding,) = check(stdin="kind: Secret\nstringData:\n  token: 'hunter2' x\n")
    assert (code, "hunter2" in finding) == (1, False)


def test_warnings_do_not_fail():
    agent = pod(1, via=None)
    agent["metadata"]["labels"][OFFICER_LABEL] = "web"
    mistyped = officer(name="typo", config={"values": {"tiers": 1}, "since": {"teirs": 3}})
    code, findings = check(stdin=dump(officer(**FORWARDS), agent, officer(2, "bare", config=None), mistyped))
    assert code == 0
    for finding, words in zip(findings, ["does not read", "no config", "did you mean tiers"], strict=True):
        assert "warning" in finding and words in finding


@pytest.mark.parametrize("args", [["-n", "a"], ["--cluster", "a.yaml"], ["--upgrade", "a.yaml"]])
def test_usage(args):
    assert check(*args)[0] == 2

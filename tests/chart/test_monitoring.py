"""The alerts and the dashboard, through Prometheus' own tool."""

import json
import shutil

import pytest
import yaml

from deploy.programs import run

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool on PATH")

JOB = 'job="prod-officer-operator-metrics"'
LEADER, WATCH = f"muster_officer_leader{{{JOB}}}", f"muster_officer_watch_healthy{{{JOB}}}"
PENDING = f"muster_officer_pending_events{{{JOB}}}"
UNREADABLE = f"muster_officer_transcript_unreadable_lines_total{{{JOB}}}"
HQ_JOB = 'job="prod-officer-operator-hq"'
DISK, FREE = f"muster_officer_hq_disk_bytes{{{HQ_JOB}}}", f"muster_officer_hq_disk_free_bytes{{{HQ_JOB}}}"


def events(result):
    return f'muster_officer_transcript_events_total{{{JOB}, result="{result}"}}'


def claims(phase, reason):
    return f'muster_officer_claims{{{JOB}, phase="{phase}", reason="{reason}"}}'


HEALTHY = {
    LEADER: "1+0x30",
    WATCH: "1+0x30",
    PENDING: "5+0x30",
    UNREADABLE: "2+0x30",
    DISK: "100+0x30",
    FREE: "23+0x30",
    events("posted"): "0+100x30",
    events("skipped_by_hq"): "0+1x30",
    events("dropped_refused"): "3+0x30",
    claims("Forwarding", "Forwarding"): "4+0x30",
    claims("Stopped", "HQRefused"): "1+0x30",
}


@pytest.fixture(scope="module")
def monitoring(render):
    objects = render("prod", metrics={name: {"enabled": True} for name in ("alerts", "dashboard")})
    return {one["kind"]: one for one in objects}


@pytest.mark.parametrize(
    ("change", "firing"),
    [
        ({}, None),
        ({LEADER: "0+0x30"}, "OfficerOperatorDown"),
        ({LEADER: "1 stale"}, "OfficerOperatorDown"),
        ({WATCH: "0+0x30"}, "OfficerOperatorWatchBroken"),
        ({events("dropped_refused"): "0+1x30"}, "OfficerEventsDropped"),
        ({UNREADABLE: "0+1x30"}, "OfficerLinesUnreadable"),
        ({events("posted"): "7+0x30"}, "OfficerDeliveryStuck"),
        ({events("posted"): "7+0x30", PENDING: "0+0x30"}, None),
        ({claims("Pending", "CcdTooOld"): "1+0x30"}, "OfficerClaimsStuck"),
        ({FREE: "19+0x30"}, "OfficerHQDiskFilling"),
    ],
)
def test_each_alert_fires_on_its_own_trouble_alone(monitoring, tmp_path, change, firing):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(monitoring["PrometheusRule"]["spec"]))
    expected = [{"labels": f'{{alertname="{firing}"}}', "value": 1}] if firing else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in (HEALTHY | change).items()],
        "promql_expr_test": [{"expr": query, "eval_time": "25m", "exp_samples": expected}],
    }
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [case]}))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "test.yaml")


def test_the_dashboards_queries_parse(monitoring, tmp_path):
    panels = json.loads(monitoring["ConfigMap"]["data"]["officer-operator.json"])["panels"]
    queries = [
        target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]
    ]
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    assert f"SUCCESS: {len(queries)} rules" in run("promtool", "check", "rules", tmp_path / "rules.yaml")

"""An Officer that publishes config, and things that consume it."""

from officer_operator.api.names import API_VERSION, SCHEMA_LABEL

URL = "https://hq.example.com/api/v1"
CONSUMER_FORWARDS = {"enabled": True, "forwarder": "Consumer"}
KINDS = ["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob", "ReplicationController"]


def officer(schema=1, name="web", **spec):
    """Schema 2 adds `transcript`, and schema 3 the user's own key `tiers`."""
    values = {"model": "opus"} | ({"tiers": {"routine": 2}} if schema >= 3 else {})
    base = {
        "id": f"release:{name}",
        "hq": {"url": URL},
        "transcript": CONSUMER_FORWARDS | {"enabled": schema >= 2},
        "config": {"values": values, "since": {"model": 1, "tiers": 3}},
    }
    return {"apiVersion": API_VERSION, "kind": "Officer", "metadata": {"name": name}, "spec": base | spec}


def references(config_map="web-config"):
    """The four ways to a ConfigMap, each as (of the container, of the pod)."""
    source = {"name": config_map}
    return {
        "env": (
            {"env": [{"name": "A", "valueFrom": {"configMapKeyRef": source | {"key": "officer.json"}}}]},
            {},
        ),
        "envFrom": ({"envFrom": [{"configMapRef": source}]}, {}),
        "volume": ({}, {"volumes": [{"name": "config", "configMap": source}]}),
        "projected": (
            {},
            {"volumes": [{"name": "config", "projected": {"sources": [{"configMap": source}]}}]},
        ),
    }


def template(label=None, image="server:1", app="server", via="env", config_map="web-config", sidecar=None):
    of_container, of_pod = references(config_map)[via] if via else ({}, {})
    spec = {"containers": [{"name": "server", "image": image, **of_container}], **of_pod}
    if sidecar:
        spec["initContainers"] = [{"name": "ccd", "image": sidecar, "restartPolicy": "Always"}]
    labels = {"app": app} | ({} if label is None else {SCHEMA_LABEL: str(label)})
    return {"metadata": {"labels": labels}, "spec": spec}


def pod(label=None, name="server", **options):
    made = template(label, app=f"pod-{name}", **options)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": made["metadata"] | {"name": name},
        "spec": made["spec"],
    }


def workload(label=None, kind="Deployment", name="server", spec=(), **options):
    pods = template(label, app=name, **options)
    api_version, own = "apps/v1", {"selector": {"matchLabels": {"app": name}}, "template": pods}
    if kind == "ReplicationController":
        api_version, own["selector"] = "v1", {"app": name}
    elif kind in ("Job", "CronJob"):
        pods["spec"]["restartPolicy"] = "Never"
        api_version, own = "batch/v1", {"template": pods}
        if kind == "CronJob":
            own = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": own}}
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": own | dict(spec)}

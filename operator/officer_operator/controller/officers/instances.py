"""An Officer's pods."""

from officer_operator.api.pods import Pod
from officer_operator.controller.context import Context
from officer_operator.controller.records import OfficerRecord


def is_instance(context: Context, officer: OfficerRecord, pod: Pod) -> bool:
    return context.settings.reaches(*officer.key, pod.namespace) and officer.selects(pod)


def pods_of(context: Context, officer: OfficerRecord) -> list[Pod]:
    cache = context.cache
    namespaces = [name for name in cache.pods_in if context.settings.reaches(*officer.key, str(name))]
    return [pod for namespace in namespaces for pod in cache.pods_in[namespace] if officer.selects(pod)]

"""The release's bundled HQ, as its administrator and a viewer use it."""

import functools

import httpx

from deploy import release
from tests.support.hq import bearer, path_of

NAME = f"{release.NAME}-hq"
URL = f"http://{NAME}.{release.NAMESPACE}.svc:8080/api/v1"


class Hq:
    def __init__(self, cluster):
        self._kubectl = cluster.within(release.NAMESPACE)
        self._password = self._officerctl("password")
        self.token = functools.cache(functools.partial(self._officerctl, "token"))

    def _officerctl(self, *args):
        return self._kubectl("exec", f"deployment/{NAME}", "--", "officerctl", "hq", *args).strip()

    def texts(self, officer, item):
        events, more = [], True
        with self._kubectl.port_forward(f"service/{NAME}", 8080) as url:
            while more:
                page = httpx.get(
                    f"{url}/api/v1/view{path_of(item, officer)}/events",
                    params={"after": events[-1]["seq"] if events else 0},
                    headers=bearer(self._password),
                    timeout=60,
                    trust_env=False,
                    verify=False,  # plain HTTP: spares loading the certificate store
                ).raise_for_status()
                events, more = events + page.json()["events"], page.json()["more"]
        return [event["text"] for event in events]

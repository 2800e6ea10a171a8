"""A shell in a pod's container, through the API server's exec endpoint."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import Final
from urllib.parse import urlencode

import aiohttp

from officer_operator.errors import OfficerError
from officer_operator.kube.cluster import Cluster, connect
from officer_operator.kube.resources import PODS, Object
from officer_operator.net.causes import cause_of
from officer_operator.transcript.decoder import parse
from officer_operator.transcript.hosts.shell import SILENCE_SECONDS, ShellHost

# Each message of this protocol opens with the number of its stream.
_PROTOCOL: Final = "v4.channel.k8s.io"
_STDIN, _STDOUT, _STATUS = b"\0", b"\1", b"\3"
_DEFAULT_CONTAINER: Final = "kubectl.kubernetes.io/default-container"


class _PodShell:
    def __init__(self, name: str, runner: asyncio.Runner, socket: aiohttp.ClientWebSocketResponse) -> None:
        self.name = name
        self._runner = runner
        self._socket = socket

    def send(self, script: bytes) -> None:
        with suppress(aiohttp.ClientError, ConnectionError):  # `receive` has the reason
            self._runner.run(self._socket.send_bytes(_STDIN + script))

    def receive(self) -> bytes:
        try:
            return self._runner.run(self._output())
        except TimeoutError:
            raise OfficerError(f"{self.name} did not answer within {SILENCE_SECONDS} s") from None

    async def _output(self) -> bytes:
        cause = "the connection closed"
        async with asyncio.timeout(SILENCE_SECONDS):
            while (message := await self._socket.receive()).type is aiohttp.WSMsgType.BINARY:
                stream, data = message.data[:1], bytes(message.data[1:])
                if stream == _STDOUT and data:
                    return data
                if stream == _STATUS and isinstance(status := parse(data), dict):
                    cause = "".join(filter(str.isprintable, str(status.get("message", "its shell ended"))))
        if "executable file not found" in cause:
            cause = "the container has no `sh` (pick another with --container)"
        raise OfficerError(f"cannot read from {self.name}: {cause}")


@contextmanager
def pod_host(
    pod: str, container: str | None, namespace: str | None, kubeconfig: str | None, context: str | None
) -> Iterator[ShellHost]:
    async def attach() -> aiohttp.ClientWebSocketResponse:
        cluster = await stack.enter_async_context(connect(kubeconfig, context))
        return await stack.enter_async_context(_exec(cluster, namespace or cluster.namespace, pod, container))

    stack = AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            shell = _PodShell(f"pod {pod}", runner, runner.run(attach()))
            try:
                yield ShellHost(shell)
            finally:
                shell.send(b"exit\n")  # the protocol cannot close standard input
        finally:
            runner.run(stack.aclose())


def choose_container(pod: Object, wanted: str | None) -> str:
    """As kubectl does: the one named, else the pod's annotated default, else its first."""
    name, spec = pod["metadata"]["name"], pod["spec"]
    kinds = ("containers", "initContainers", "ephemeralContainers")
    containers: list[str] = [container["name"] for kind in kinds for container in spec.get(kind, ())]
    if wanted and wanted not in containers:
        raise OfficerError(f"pod {name} has no container {wanted!r}, only {', '.join(containers)}")
    if (phase := pod["status"].get("phase")) != "Running":
        raise OfficerError(f"pod {name} is {phase}, and only a running pod can be read")
    default = pod["metadata"].get("annotations", {}).get(_DEFAULT_CONTAINER)
    return wanted or (default if default in containers else containers[0])


@asynccontextmanager
async def _exec(
    cluster: Cluster, namespace: str, name: str, container: str | None
) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
    if not name or (pod := await cluster.get(PODS, namespace, name)) is None:
        raise OfficerError(f"namespace {namespace} has no pod {name!r}")
    query = {
        "container": choose_container(pod, container),
        "command": "sh",
        "stdin": "true",
        "stdout": "true",
    }
    settings = cluster.configuration
    timeout = aiohttp.ClientTimeout(total=30)
    async with aiohttp.ClientSession(trust_env=True, timeout=timeout) as session:
        try:
            socket = await session.ws_connect(
                f"{settings.host}{PODS.path(namespace, name)}/exec?{urlencode(query)}",
                protocols=[_PROTOCOL],
                headers=await cluster.auth_headers(),
                ssl=cluster.transport.ssl_context,
                server_hostname=settings.tls_server_name,
                proxy=settings.proxy,
            )
        except aiohttp.WSServerHandshakeError as error:
            hint = ": you need `get` and `create` on pods/exec" if error.status == 403 else ""
            raise OfficerError(
                f"the API server answered {error.status} to exec in pod {name}{hint}"
            ) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise OfficerError(f"cannot exec in pod {name} ({cause_of(error)})") from None
        async with socket:
            yield socket

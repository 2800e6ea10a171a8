"""A write that the API server refuses, as under a quota or a policy, holds up no other and shows in status."""

from collections.abc import Awaitable, Callable, Iterable

from officer_operator.controller.reasons import Verdict
from officer_operator.kube.cluster import KubeError


def refusal(error: KubeError) -> Verdict:
    """Raises it again if it may pass by itself."""
    if error.status not in (400, 403, 413, 422):
        raise error
    return Verdict(
        "ApiRefused",
        f"The API server refuses the operator: {error}. Lift the quota or policy, or grant the right.",
    )


async def try_each(writes: Iterable[Callable[[], Awaitable[object]]]) -> Verdict | None:
    first = None
    for write in writes:
        try:
            await write()
        except KubeError as error:
            if error.status != 404:
                first = first or refusal(error)
    return first

"""The group, labels and annotations. Free of imports, so that any command can afford them."""

from typing import Final

GROUP: Final = "officer-operator.dev"
VERSION: Final = "v1alpha1"
API_VERSION: Final = f"{GROUP}/{VERSION}"

OFFICER_LABEL: Final = f"{GROUP}/officer"
SCHEMA_LABEL: Final = f"{GROUP}/schema"
REPLICAS_LABEL: Final = f"{GROUP}/replicas"
MANAGED_BY_LABEL: Final = "app.kubernetes.io/managed-by"
OPERATOR: Final = "officer-operator"
CLI: Final = "officerctl"

HQ_URL_ANNOTATION: Final = f"{GROUP}/hq-url"
ITEM_ANNOTATION: Final = f"{GROUP}/item"
POD_UID_ANNOTATION: Final = f"{GROUP}/pod-uid"
"""On a ClaimedItem that belongs to one pod, whoever else takes its instance name."""
MIRRORED_ANNOTATION: Final = f"{GROUP}/mirrored"
"""On a ClaimedItem that copies a claim at HQ, which alone can say that its lease has lapsed."""

_WORDS: Final = "[a-z0-9]+(-[a-z0-9]+)*"
OFFICER_ID: Final = f"{_WORDS}:{_WORDS}"
OFFICER_ID_FORM: Final = "type:area in lower case, such as release:example-web"

TRANSCRIPT_SCHEMA: Final = 2
"""The first schema that knows transcripts: as a config key, and as a ccd route."""

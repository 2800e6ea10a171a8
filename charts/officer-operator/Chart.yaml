apiVersion: v2
name: officer-operator
description: Forwards coding agents' transcripts from their pods to HQ, redacted, once and in order
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy is stable from 1.30; native sidecars are on from 1.29.
kubeVersion: ">=1.30.0-0"
keywords: [operator, agents, transcripts]

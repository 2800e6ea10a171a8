{{- /* What the operator may do where it watches. */}}
{{- define "officer-operator.rules" -}}
- apiGroups: [officer-operator.dev]
  resources: [officers]
  verbs: [get, list, watch]
- apiGroups: [officer-operator.dev]
  resources: [claimeditems]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [officer-operator.dev]
  resources: [officers/status, claimeditems/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
# Deploy order: the published config, and the workloads that consume it.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets, replicasets]
  verbs: [list]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [list]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [list]
# An annotation through status wakes a workload whose pods were refused, and cannot change what it runs.
- apiGroups: [apps]
  resources: [replicasets/status, statefulsets/status, daemonsets/status]
  verbs: [patch]
- apiGroups: [batch]
  resources: [jobs/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [replicationcontrollers/status]
  verbs: [patch]
{{- end }}

{{- /* A role and its binding to the operator. Without a namespace, they are cluster-wide. */}}
{{- define "officer-operator.role" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "officer-operator.labels" .root | nindent 4 }}
rules: {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "officer-operator.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "officer-operator.serviceAccountName" .root }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{- $name := include "officer-operator.fullname" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "officer-operator.serviceAccountName" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "officer-operator.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- range .Values.namespaces | default (list "") }}
{{- include "officer-operator.role" (dict "root" $ "name" $name "namespace" . "rules" (include "officer-operator.rules" $)) }}
{{- end }}
{{- $leases := "- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, patch, delete]}" }}
{{- include "officer-operator.role" (dict "root" . "name" (print $name "-leases") "namespace" .Release.Namespace "rules" $leases) }}

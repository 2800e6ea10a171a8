{{- /* Takes (list $ weight). Argo CD runs the hook before the first sync as well. */}}
{{- define "officer-operator.check.metadata" -}}
name: {{ include "officer-operator.fullname" (first .) }}-check
labels:
  {{- include "officer-operator.labels" (first .) | nindent 2 }}
  app.kubernetes.io/component: check
annotations:
  helm.sh/hook: pre-upgrade,pre-rollback
  helm.sh/hook-weight: {{ last . | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  helm.sh/hook-output-log-policy: hook-failed
{{- end }}

{{- if .Values.upgradeCheck.enabled }}
{{- $name := print (include "officer-operator.fullname" .) "-check" }}
# An account of its own, as the operator's still has the rights of the release that is being replaced.
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ quote .Release.Namespace }}
  {{- include "officer-operator.check.metadata" (list . -3) | nindent 2 }}
{{- range $namespace := .Values.namespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "officer-operator.check.metadata" (list $ -2) | nindent 2 }}
rules:
  - {apiGroups: [officer-operator.dev], resources: [officers, claimeditems], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "officer-operator.check.metadata" (list $ -1) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ quote .Release.Namespace }}
  {{- include "officer-operator.check.metadata" (list . 0) | nindent 2 }}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 300
  # A failed check stays for a day, for its log.
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {{- merge (include "officer-operator.component" (list . "check") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
    spec:
      {{- include "officer-operator.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      containers:
        - name: check
          {{- include "officer-operator.container" . | nindent 10 }}
          args:
            - check
            - --cluster
            - --upgrade
            {{- range .Values.namespaces }}
            - --namespace={{ . }}
            {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
{{- end }}

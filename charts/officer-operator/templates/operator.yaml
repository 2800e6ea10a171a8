{{- $name := include "officer-operator.fullname" . }}
{{- $operator := list . "operator" }}
{{- /* A grant outside the watched namespaces would do nothing, and say nothing. */}}
{{- range $grant := empty .Values.namespaces | ternary list .Values.grants }}
{{- range $glob := append $grant.namespaces (splitList "/" $grant.officer | first) }}
{{- if not (regexMatch (printf "(?m)^%s$" (replace "*" ".*" $glob | replace "?" ".")) (join "\n" $.Values.namespaces)) }}
{{- fail (printf "the grant to %s names %s, which is not among `namespaces`: add it there" $grant.officer $glob) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  {{- include "officer-operator.metadata" $operator | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "officer-operator.component" $operator | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "officer-operator.component" $operator | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "officer-operator.pod" . | nindent 6 }}
      serviceAccountName: {{ include "officer-operator.serviceAccountName" . }}
      # The operator drains within 20 s.
      terminationGracePeriodSeconds: 30
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "officer-operator.component" $operator | nindent 14 }}
      containers:
        - name: operator
          {{- include "officer-operator.container" . | nindent 10 }}
          args:
            - run
            - --metrics-port={{ .Values.metrics.port }}
            - --lease-namespace={{ .Release.Namespace }}
            - --fence-seconds={{ int .Values.fenceSeconds }}
            - --log-level={{ .Values.logLevel }}
            {{- if not (kindIs "invalid" .Values.finishedTTLSeconds) }}
            - --finished-ttl={{ int .Values.finishedTTLSeconds }}
            {{- end }}
            {{- range .Values.namespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- range $grant := .Values.grants }}
            {{- range $grant.namespaces }}
            - --grant={{ $grant.officer }}={{ . }}
            {{- end }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.name}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}, protocol: TCP}
          {{- include "officer-operator.probes" "metrics" | nindent 10 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {sizeLimit: 256Mi}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  {{- include "officer-operator.metadata" $operator | nindent 2 }}
spec:
  selector: {{- include "officer-operator.component" $operator | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics, protocol: TCP}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  {{- include "officer-operator.metadata" $operator | nindent 2 }}
spec:
  # Not minAvailable, under which a single replica would block a node's drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "officer-operator.component" $operator | nindent 6 }}
{{- end }}

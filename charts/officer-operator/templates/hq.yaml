{{- if .Values.hq.enabled }}
{{- $name := print (include "officer-operator.fullname" .) "-hq" }}
{{- $hq := list . "hq" }}
{{- $volume := .Values.hq.persistence }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  {{- include "officer-operator.metadata" $hq | nindent 2 }}
spec:
  # One process owns the database. The operator waits out the gap and loses nothing.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "officer-operator.component" $hq | nindent 6 }}
  template:
    metadata:
      labels: {{- include "officer-operator.component" $hq | nindent 8 }}
    spec:
      {{- include "officer-operator.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: hq
          {{- include "officer-operator.container" . | nindent 10 }}
          args: [hq]
          # Variables, not flags, so that commands run through `kubectl exec` see them too.
          env:
            - {name: HQ_LISTEN, value: ":8080"}
            - {name: HQ_DATA, value: /data/hq}
            - {name: HQ_LOG_LEVEL, value: {{ .Values.logLevel }}}
            {{- if .Values.hq.tokensSecret }}
            - {name: HQ_TOKENS, value: /tokens}
            {{- end }}
            {{- with .Values.hq.passwordSecret }}
            - name: HQ_VIEWER_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: password}
            {{- end }}
            {{- with .Values.hq.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080, protocol: TCP}
          {{- include "officer-operator.probes" "http" | nindent 10 }}
          resources: {{- toYaml .Values.hq.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.hq.tokensSecret }}
            - {name: tokens, mountPath: /tokens, readOnly: true}
            {{- end }}
      volumes:
        - name: data
          {{- if $volume.enabled }}
          persistentVolumeClaim: {claimName: {{ $volume.existingClaim | default $name | quote }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.hq.tokensSecret }}
        - {name: tokens, secret: {secretName: {{ quote . }}}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  {{- include "officer-operator.metadata" $hq | nindent 2 }}
spec:
  type: {{ .Values.hq.service.type }}
  selector: {{- include "officer-operator.component" $hq | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.hq.service.port }}, targetPort: http, protocol: TCP}
{{- if and $volume.enabled (not $volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  {{- include "officer-operator.metadata" $hq | nindent 2 }}
  annotations: {{- include "officer-operator.keep" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- if kindIs "string" $volume.storageClassName }}
  storageClassName: {{ quote $volume.storageClassName }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $volume.size }}}
{{- end }}
{{- end }}

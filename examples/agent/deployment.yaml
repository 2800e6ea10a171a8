apiVersion: apps/v1
kind: Deployment
metadata:
  name: release-agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: release-agent}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: release-agent
        officer-operator.dev/officer: release-web
    spec:
      automountServiceAccountToken: false
      # The ccd serves the last lines within this time.
      terminationGracePeriodSeconds: 30
      securityContext:
        # The agent's user, for the ccd too: agents let nobody else read their transcripts.
        runAsUser: 1000
        runAsGroup: 1000
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: ccd
          # A native sidecar: it stops after the agent does, and holds no Job open.
          restartPolicy: Always
          image: localhost/officer-operator:dev
          args: [ccd, "--listen=:18789", --harness=claude, --root=/claude]
          env:
            - name: CCD_BEARER
              valueFrom:
                secretKeyRef: {name: ccd, key: bearer}
          ports:
            - {name: ccd, containerPort: 18789, protocol: TCP}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: claude, mountPath: /claude, readOnly: true}
      containers:
        - name: agent
          # A stand-in that writes as Claude Code does. Put your agent's image and command here.
          image: localhost/officer-operator:dev
          command:
            - sh
            - -ec
            - |
              umask 077
              mkdir -p /claude/projects/-work
              say() {
                printf '{"type":"assistant","timestamp":"%s","message":{"content":"%s"}}\n' \
                  "$(date -u +%FT%TZ)" "$1" >>/claude/projects/-work/session.jsonl
              }
              trap 'say Stopping; exit' TERM
              say Started
              sleep 2147483647 & wait
          env:
            - {name: CLAUDE_CONFIG_DIR, value: /claude}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: claude, mountPath: /claude}
      volumes:
        - {name: claude, emptyDir: {}}

# An instance of the Officer in ../agent/officer.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: release-notes
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        officer-operator.dev/officer: release-web
      annotations:
        # The item at HQ. Default: the pod's name.
        officer-operator.dev/item: release-notes
    spec:
      restartPolicy: Never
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
              say Started
              sleep 5
              say Finished
          env:
            - {name: CLAUDE_CONFIG_DIR, value: /claude}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: claude, mountPath: /claude}
      volumes:
        - {name: claude, emptyDir: {}}

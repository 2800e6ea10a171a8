apiVersion: apps/v1
kind: Deployment
metadata:
  name: release-agent
spec:
  template:
    metadata:
      labels:
        officer-operator.dev/schema: "2"
    spec:
      containers:
        - name: agent
          volumeMounts:
            - {name: config, mountPath: /etc/officer, readOnly: true}
      volumes:
        - name: config
          configMap: {name: release-web-config}

# Workers, and a pod from which to run studies. They need the secret poda-join.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: poda-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: poda-worker}
  template:
    metadata:
      labels: {app: poda-worker}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: poda
          args: # it takes its jobs and its memory from the limits
            - worker
            - --join=/secret/join.json
            - --log-format=json
          resources:
            limits: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: datasets, mountPath: /tmp}
      volumes:
        - name: secret
          secret: {secretName: poda-join, defaultMode: 0440}
        - name: datasets
          emptyDir: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: poda-client
spec:
  serviceName: poda
  replicas: 1
  selector:
    matchLabels: {app: poda-client}
  template:
    metadata:
      labels: {app: poda-client}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: client
          image: poda
          args: [status, --watch, --join=/secret/join.json] # so its log is the cluster's status
          workingDir: /tmp
          env:
            - {name: HOME, value: /tmp} # for the cache of UCI sets
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: files, mountPath: /tmp}
      volumes:
        - name: secret
          secret: {secretName: poda-join, defaultMode: 0440}
        - name: files
          emptyDir: {}

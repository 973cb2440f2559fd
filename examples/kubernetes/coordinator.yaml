# The first coordinator. docs/placement.md gives the steps.
apiVersion: v1
kind: Service
metadata:
  name: poda
spec:
  clusterIP: None # a name for each coordinator; workers find the leader themselves
  publishNotReadyAddresses: true
  selector: {app: poda-voter}
  ports:
    - {name: poda, port: 7632}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: poda-coordinator
spec:
  serviceName: poda
  replicas: 1
  selector:
    matchLabels: {app: poda-voter, set: poda-coordinator}
  template:
    metadata:
      labels: {app: poda-voter, set: poda-coordinator}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: poda-voter}
      containers:
        - name: coordinator
          image: poda
          args:
            - coordinator
            - --state=/data/state
            - --listen=:7632
            - --advertise=$(POD).poda
            - --log-format=json
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: poda, containerPort: 7632}
          readinessProbe: # Kubernetes' gRPC probe does not speak TLS
            tcpSocket: {port: poda}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}

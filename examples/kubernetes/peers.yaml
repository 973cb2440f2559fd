# Two more coordinators, for failover. They need the secret poda-peer.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: poda-peer
spec:
  serviceName: poda
  replicas: 2
  selector:
    matchLabels: {app: poda-voter, set: poda-peer}
  template:
    metadata:
      labels: {app: poda-voter, set: poda-peer}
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
            - --peer=/secret/peer.json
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
            - {name: secret, mountPath: /secret, readOnly: true}
      volumes:
        - name: secret
          secret: {secretName: poda-peer, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: poda-voter
spec:
  minAvailable: 2
  selector:
    matchLabels: {app: poda-voter}

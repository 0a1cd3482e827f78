# The fleet's store. It needs the secret `backstep-store`; see docs/deployment.md.
apiVersion: v1
kind: Service
metadata:
  name: backstep-store
spec:
  selector: {app: backstep-store}
  ports:
    - {name: valkey, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: backstep-store
spec:
  serviceName: backstep-store
  replicas: 1 # Matches play on while it is away.
  selector:
    matchLabels: {app: backstep-store}
  template:
    metadata:
      labels: {app: backstep-store}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
      containers:
        - name: valkey
          image: valkey/valkey:9
          command: [valkey-server]
          args:
            - --requirepass
            - $(PASSWORD)
            - --dir
            - /data
            - --appendonly
            - "yes"
            - --save
            - ""
            # Half of the pod's, as rewriting its file can take as much again.
            - --maxmemory
            - 1gb
            - --maxmemory-policy
            - noeviction
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: backstep-store, key: password}
          ports:
            - {name: valkey, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 2
          resources:
            requests: {cpu: 250m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
# Only game servers may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: backstep-store
spec:
  podSelector:
    matchLabels: {app: backstep-store}
  ingress:
    - from:
        - podSelector:
            matchLabels: {agones.dev/role: gameserver}
      ports:
        - {port: 6379}

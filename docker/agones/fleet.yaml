# Servers for Agones to hand out. They need store.yaml and two secrets; see docs/deployment.md.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: backstep
spec:
  replicas: 2
  # Marks the busy servers that an update, or scaling down, is waiting for. They get no allocations.
  allocationOverflow:
    labels:
      retiring: "true"
  template:
    spec:
      # On SIGTERM, a server moves its rooms to the others.
      eviction:
        safe: Always
      ports:
        # Agones opens a port of the node for it. HTTP stays inside the cluster.
        - name: game
          containerPort: 7777
          protocol: UDP
      counters:
        rooms:
          count: 0
          capacity: 50
      health:
        initialDelaySeconds: 15
      template:
        spec:
          # Services would otherwise add variables whose names begin with BACKSTEP_.
          enableServiceLinks: false
          # Longer than --drain-time and --delivery-time together.
          terminationGracePeriodSeconds: 170
          securityContext:
            fsGroup: 10001
          containers:
            - name: server
              image: backstep-server:0.1.0 # Yours, by the name under which you pushed it.
              args:
                - --key-file=/key/server.key
                - --backend-rooms-only
                - --drain-time=140 # For the rooms that no other server takes.
                - --delivery-time=20 # For the last results and files.
                # - --result-url=https://backend.example/results
                # - --upload-url=https://s3.example/bucket/backstep
              env:
                # Agones's sidecar has port 8080 of the pod.
                - {name: BACKSTEP_HTTP, value: "0.0.0.0:7780"}
                - name: BACKSTEP_STORE
                  valueFrom:
                    secretKeyRef: {name: backstep-store, key: url}
              resources:
                requests: {cpu: "1", memory: 1536Mi}
                limits: {memory: 1536Mi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: key, mountPath: /key, readOnly: true}
                - {name: data, mountPath: /data}
          volumes:
            - name: key
              secret: {secretName: backstep-key, defaultMode: 0440}
            - name: data
              emptyDir: {}

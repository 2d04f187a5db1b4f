# One paramd on each GPU node, with a socket for each tenant. It takes no GPU and no capability.
apiVersion: v1
kind: Namespace
metadata:
  name: paramd
  labels:
    pod-security.kubernetes.io/enforce: privileged # for hostPath
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: paramd
  namespace: paramd
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: paramd }
  template:
    metadata:
      labels: { app.kubernetes.io/name: paramd }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector: { nvidia.com/gpu.present: "true" }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: paramd
          image: paramd:0.3.0
          env:
            - name: TENANTS
              value: vision speech
            - name: PARAMD_NODE
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
          # Whoever reaches a socket is that tenant, so the node's own users are kept out.
          command:
            - sh
            - -ec
            - |
              chmod 700 /run/paramd-tenants
              for name in $TENANTS; do
                mkdir -p "/run/paramd-tenants/$name"
                set -- "$@" "--tenant=$name=/run/paramd-tenants/$name/paramd.sock"
              done
              exec paramd "$@"
            - start
          args:
            - --cache-size=10G
            # To share records and compiled kernels between nodes:
            # - --fleet=redis://valkey.paramd.svc
            # - --fleet-key=/etc/paramd/fleet/key
            # - --fleet-password=/etc/paramd/fleet/password
          readinessProbe:
            exec: { command: [paramctl, status] }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: tenants, mountPath: /run/paramd-tenants }
            - { name: main-socket, mountPath: /run/paramd }
            - { name: state, mountPath: /var/lib/paramd }
            - { name: cache, mountPath: /var/cache/paramd }
            - { name: tables, mountPath: /etc/paramd/tables, readOnly: true }
            - { name: fleet, mountPath: /etc/paramd/fleet, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tenants, hostPath: { path: /run/paramd-tenants, type: DirectoryOrCreate } }
        # The administrator's socket stays in the pod, for `kubectl exec`.
        - { name: main-socket, emptyDir: {} }
        - { name: state, hostPath: { path: /var/lib/paramd, type: DirectoryOrCreate } }
        - { name: cache, hostPath: { path: /var/cache/paramd, type: DirectoryOrCreate } }
        - { name: tables, configMap: { name: paramd-tables, optional: true } }
        - { name: fleet, secret: { secretName: paramd-fleet, optional: true, defaultMode: 0400 } }
        - { name: tmp, emptyDir: {} }

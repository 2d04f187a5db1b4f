# Gives the namespace "vision" that tenant's socket, on whichever node a pod runs. Make a copy for
# each tenant, with its name in place of "vision".
apiVersion: v1
kind: Namespace
metadata:
  name: vision
  labels:
    # This forbids hostPath, with which a pod could mount another tenant's socket.
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: paramd-vision
spec:
  hostPath: { path: /run/paramd-tenants/vision, type: Directory }
  claimRef: { namespace: vision, name: paramd }
  accessModes: [ReadOnlyMany]
  capacity: { storage: 1Mi }
  storageClassName: ""
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: paramd
  namespace: vision
spec:
  volumeName: paramd-vision
  accessModes: [ReadOnlyMany]
  resources: { requests: { storage: 1Mi } }
  storageClassName: ""

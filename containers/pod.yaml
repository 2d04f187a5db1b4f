# Runs an image under paramd without changing it. The image needs only glibc 2.28 or later.
apiVersion: v1
kind: Pod
metadata:
  name: example
  namespace: vision
spec:
  restartPolicy: Never
  initContainers:
    - name: paramd
      image: paramd:0.3.0
      command: [cp, -R, /opt/paramd/., /shared]
      volumeMounts:
        - { name: paramd, mountPath: /shared }
  containers:
    - name: app
      image: your-image
      # With "tune" in place of "run", it tunes the program.
      command: [/opt/paramd/bin/paramctl, run, --]
      # This replaces the image's own entry point, so name that here if it has one.
      args: [python, app.py]
      resources:
        limits: { nvidia.com/gpu: 1 }
      volumeMounts:
        - { name: paramd, mountPath: /opt/paramd, readOnly: true }
        - { name: paramd-socket, mountPath: /run/paramd, readOnly: true }
  volumes:
    - { name: paramd, emptyDir: {} }
    - { name: paramd-socket, persistentVolumeClaim: { claimName: paramd, readOnly: true } }

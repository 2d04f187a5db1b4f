"""Runs the containers of a Kubernetes manifest in Linux's namespaces, as a node would.

An image is this machine's /usr. Only paramd's has the installed tree too."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import yaml
from harness import ROOT
from identities import OWN_NAMESPACES, identity


def manifest(name, tenant="vision"):
    """Its objects, by kind."""
    text = (ROOT / f"containers/{name}.yaml").read_text()
    text = text if name == "daemonset" else text.replace("vision", tenant)
    return {each["kind"]: each for each in yaml.safe_load_all(text)}


class Node:
    def __init__(self, folder, tree):
        self.folder, self.tree = folder, tree

    def path(self, on_node):
        return self.folder / on_node.lstrip("/")

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def volume(self, volume, namespace):
        if claim := volume.get("persistentVolumeClaim"):
            volume = manifest("tenant", namespace)["PersistentVolume"]["spec"]
            assert volume["claimRef"] == {"namespace": namespace, "name": claim["claimName"]}
        if "hostPath" not in volume:
            return self.new_folder()
        path = self.path(volume["hostPath"]["path"])
        if volume["hostPath"]["type"] == "DirectoryOrCreate":
            path.mkdir(parents=True, exist_ok=True)
        return path

    def volumes(self, spec, namespace):
        return {each["name"]: self.volume(each, namespace) for each in spec["volumes"]}

    def start(self, container, volumes, **options):
        root = self.new_folder()
        mounts = [("/usr", "/usr", True), ("/dev", "/dev", False), ("/proc", "/proc", False)]
        env = {"PATH": "/usr/bin", "PARAMD_TIMEOUT_MS": "60000"}
        if container["image"].startswith("paramd:"):
            mounts.append((self.tree, "/opt/paramd", True))
            env["PATH"] = "/opt/paramd/bin:/usr/bin"
        for each in container["volumeMounts"]:
            mounts.append((volumes[each["name"]], each["mountPath"], each.get("readOnly")))
        env |= {each["name"]: each.get("value", "node") for each in container.get("env", [])}

        for name in ["bin", "lib", "lib64"]:
            (root / name).symlink_to(f"usr/{name}")
        security = container.get("securityContext", {})
        steps = [["mount", "--bind", root, root]]
        for source, target, is_read_only in mounts:
            place = root / target.lstrip("/")
            place.mkdir(parents=True, exist_ok=True)
            steps.append(["mount", "--rbind", "-o", "ro" if is_read_only else "rw", source, place])
        if security.get("readOnlyRootFilesystem"):
            steps.append(["mount", "-o", "remount,bind,ro", root])
        rights = ["setpriv", "--bounding-set=-all"] if "capabilities" in security else []
        words = ["env", "-i", *map("=".join, env.items()), *container["command"]]
        steps.append(["exec", "chroot", root, *rights, *words, *container.get("args", [])])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        command = [*identity(*OWN_NAMESPACES, "--net"), "sh", "-ec", script]
        return subprocess.Popen(command, env={"PATH": os.environ["PATH"]}, text=True, **options)

    def start_pod(self, tenant, *args, **options):
        """The example pod, in that tenant's namespace and with these arguments."""
        spec = manifest("pod", tenant)["Pod"]["spec"]
        volumes = self.volumes(spec, tenant)
        for container in spec["initContainers"]:
            assert self.start(container, volumes).wait(60) == 0
        return self.start(spec["containers"][0] | {"args": args}, volumes, **options)

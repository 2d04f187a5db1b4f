"""Puts the programs into the wheel, where pip lays them out as `make install` would.

`make wheel` names a tree that it has built for any Linux. Otherwise, as when pip installs from a
git URL, the tree is built here, with this machine's compiler and libraries.
"""

from __future__ import annotations

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NATIVE_BUILD = "build/wheel/native"


def build_natively(root: str) -> Path:
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    command = ["make", "-s", jobs, "wheel-tree", f"BUILD={NATIVE_BUILD}"]
    try:
        subprocess.run(command, cwd=root, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(
            f"cannot build paramd: {error}\nBuilding needs make, a C compiler and the libraries "
            "that `make deps` installs. A wheel from `make wheel` needs none of them."
        ) from None
    return Path(root, NATIVE_BUILD, "tree")


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if portable := os.environ.get("PARAMD_PORTABLE_TREE"):
            tree, platform = Path(portable), "manylinux_2_28_x86_64"
        else:
            tree, platform = build_natively(self.root), sysconfig.get_platform().replace("-", "_")
        build_data.update(
            tag=f"py3-none-{platform}",
            pure_python=False,
            shared_scripts={str(tree / "bin"): "/"},
            shared_data={str(tree / name): name for name in ["libexec", "share"]},
            # The package cannot tell where pip has put the rest, so it has a copy.
            force_include={str(tree / "libexec/paramd/libparamd.so.1"): "paramd/libparamd.so.1"},
        )

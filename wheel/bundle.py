"""Usage: bundle.py TOOLCHAIN TREE

Copies the libraries that the programs in TREE need from a conda environment, with their licences.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any


def needed(program: Path) -> list[str]:
    listing = subprocess.run(["readelf", "-d", program], capture_output=True, text=True).stdout
    return re.findall(r"\(NEEDED\).*\[(.*)\]", listing)


def without_prefix(library: bytes, prefix: bytes) -> bytes:
    """conda writes its own folder before such paths as /etc/OpenCL/vendors."""
    pattern = re.escape(prefix) + rb"([^\0]*)"
    return re.sub(pattern, lambda found: found[1].ljust(len(found[0]), b"\0"), library)


def copy_licence(package: dict[str, Any], licences: Path) -> None:
    folder, texts = licences / package["name"], Path(package["link"]["source"], "info/licenses")
    folder.mkdir(parents=True, exist_ok=True)
    origin = "{name} {version}, from {url}\nSPDX-License-Identifier: {license}\n"
    (folder / "ORIGIN").write_text(origin.format(**package))
    if package["license"] != "blessing":  # SQLite is in the public domain
        shutil.copytree(texts, folder, dirs_exist_ok=True)


def main(toolchain: Path, tree: Path) -> None:
    packages = [json.loads(path.read_text()) for path in toolchain.glob("conda-meta/*.json")]
    owners = {name: package for package in packages for name in package["files"]}
    pending = [*tree.glob("bin/*"), *tree.glob("libexec/paramd/paramd-*")]
    folder = tree / "libexec/paramd/lib"
    folder.mkdir()
    while pending:
        for name in needed(pending.pop()):
            source, copy = toolchain / "lib" / name, folder / name
            if source.exists() and not copy.exists():
                copy.write_bytes(without_prefix(source.read_bytes(), bytes(toolchain)))
                copy_licence(owners[f"lib/{name}"], tree / "share/doc/paramd/licenses")
                pending.append(copy)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

#!/usr/bin/env python3
"""Usage: lookup.py DEVICE KERNEL. Needs only the msgpack package."""
import os
import socket
import sys

import msgpack


def lookup(**arguments: object) -> dict:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(5)
        connection.connect(os.environ.get("PARAMD_SOCKET", "/run/paramd/paramd.sock"))
        connection.sendall(msgpack.packb([0, 1, "lookup", [arguments]]))
        _, _, error, answer = next(msgpack.Unpacker(connection.makefile("rb", buffering=0)))
    if error:
        raise LookupError(error["message"])
    return answer


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(lookup(device=sys.argv[1], kernel=sys.argv[2])["params"])

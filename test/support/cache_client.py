"""The kernel cache's methods, for a harness Client."""

import os
import socket

from harness import Refused


def call_for_file(client, method, **arguments):
    """The result, and the descriptor that came with it or None."""
    client.send(method, **arguments)
    data, descriptors, *_ = socket.recv_fds(client.socket, 1 << 16, 1)
    client.unpacker.feed(data)
    return client.reply(), next(iter(descriptors), None)


def get(client, name, library="triton"):
    result, descriptor = call_for_file(client, "cache_get", library=library, name=name)
    assert result["found"] == (descriptor is not None)
    if descriptor is None:
        return None
    with open(descriptor, "rb") as file:
        return file.read()


def put(client, name, content, library="triton", **arguments):
    """`content` is bytes, or a number of zeros. Returns None, or the refusal."""
    try:
        with open(call_for_file(client, "cache_draft")[1], "wb") as draft:
            if isinstance(content, int):
                os.ftruncate(draft.fileno(), content)
            else:
                draft.write(content)
        client.call("cache_put", library=library, name=name, **arguments)
    except Refused as refused:
        return refused
    return None


def files(daemon):
    return sorted((daemon.state / "cache").glob("*/*"))


def totals(daemon, library="triton"):
    return next(each for each in daemon.call("cache")["libraries"] if each["library"] == library)

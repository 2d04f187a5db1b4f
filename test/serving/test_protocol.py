"""Frames: split, pipelined and broken."""
import socket
import threading

import msgpack
import pytest
from harness import Refused, request

LOOKUP = {"device": "Tonga", "kernel": "XgemvFast"}
PARAMS = {"VW2": 1, "WGS2": 16, "WPT2": 4}


def test_hello(daemon):
    hello = daemon.call("hello")
    assert (hello["name"], hello["protocol"], hello["admin"]) == ("paramd", 1, True)


def test_a_frame_may_arrive_a_byte_at_a_time(daemon):
    with daemon.connect() as client, daemon.connect() as other:
        for byte in request("lookup", 70000, **LOOKUP, shape={"m": 2**40}):
            client.socket.sendall(bytes([byte]))
            other.call("hello")  # so that the daemon reads each byte by itself
        assert client.receive()[:3] == [1, 70000, None]


def test_pipelined_requests_are_answered_in_order_under_back_pressure(daemon):
    count = 30000
    with daemon.connect() as client:
        frames = b"".join(request("lookup", id, **LOOKUP) for id in range(count))
        sender = threading.Thread(target=client.socket.sendall, args=[frames])
        sender.start()
        sender.join(0.5)
        assert sender.is_alive(), "the daemon must stop reading from a client that does not read"
        for id in range(count):
            reply = client.receive()
            assert (reply[1], reply[3]["params"]) == (id, PARAMS)
        sender.join()


def test_a_repeated_request_is_answered_and_counted_like_the_first(daemon):
    ids = [0, 127, 128, 65536, 2**32 - 1]
    with daemon.connect() as client:
        client.socket.sendall(b"".join(request("lookup", id, device="Card", kernel="xdot") for id in ids))
        client.socket.sendall(b"\x94\x00\xd0\x05" + request("lookup", device="Card", kernel="xdot")[3:])
        replies = [client.receive() for _ in range(6)]
    assert replies == [[1, id, None, replies[0][3]] for id in [*ids, 5]]
    assert daemon.call("status")["fallbacks"][0]["count"] == 6


def test_a_client_that_has_finished_sending_gets_every_reply(daemon):
    with daemon.connect() as client:
        client.socket.sendall(request("lookup", **LOOKUP) * 2000 + request("reload", 2) + b"\x94\x00")
        client.socket.shutdown(socket.SHUT_WR)
        replies = list(iter(client.receive, None))
    assert [reply[1:3] for reply in replies] == [[1, None]] * 2000 + [[2, None]]


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize("frame, id, words", [
    (b"\xc1", 0, "not MessagePack"),
    (b"\xdd\xff\xff\xff\xff", 0, "64 KiB"),
    (b"\xdf\xff\xff\xff\xff", 0, "64 KiB"),
    (b"\x94\x00\x09\xdb\xff\xff\xff\xff", 9, "64 KiB"),
    (request("lookup", 300, kernel="x" * 65536), 300, "64 KiB"),
    (request("lookup", 9, shape=nested(6)), 9, "8 levels"),
], ids=["reserved byte", "array", "map", "string", "long", "deep"])
def test_a_frame_out_of_bounds_ends_only_its_connection(daemon, frame, id, words):
    with daemon.connect() as client, daemon.connect() as bystander:
        client.socket.sendall(request("hello") + frame)
        assert client.reply()["name"] == "paramd"
        _, replied_id, error, _ = client.receive()
        assert (replied_id, error["code"]) == (id, "bad_request") and words in error["message"]
        assert client.receive() is None
        assert bystander.call("lookup", **LOOKUP)["params"] == PARAMS


def test_a_bad_request_is_named_and_the_connection_goes_on(daemon):
    pack = msgpack.packb
    cases = [
        (pack("hello"), "MessagePack-RPC"), (pack([0, 1, "hello"]), "MessagePack-RPC"),
        (pack([0, -1, "hello", []]), "id must"), (pack([0, 1, 5, []]), "method must"),
        (pack([0, 1, "hello", {}]), "list of one map"), (pack([0, 1, "hello", [1]]), "list of one map"),
        (pack([2, "hello", []]), "only requests"), (pack([1, 1, None, None]), "only requests"),
        (pack([0, 1, "lookup", [{1: 2}]]), "keys of a map"),
        (b"\x94\x00\x01\xa6lookup\x91\x82\xa6kernel\xa1a\xa6kernel\xa1b", "same key twice"),
        (b"\x94\x00\x01\xa6lookup\x91\x81\xa6kernel\xa2\xc3\x28", "UTF-8"),
        (request("lookup", kernel="xdot\0"), "NUL"), (request("lookup"), "'kernel' is missing"),
        (request("lookup", kernel="xdot", precison="double"), "unknown argument 'precison'"),
        (request("status", kernel="xdot"), "unknown argument 'kernel'"),
        (request("lookup", kernel=5), "'kernel' must be text"),
        (request("lookup", kernel="xdot", shape=nested(5)), "'shape' must be a map"),
        (request("lookup", kernel="xdot", shape={"n": 1.5}), "'shape' must be a map"),
        (request("lookup", kernel="xdot", shape={"n": 2**63}), "'shape' must be a map"),
        (request("lookup", kernel="xdot", limits={"threads": 1}), "unknown limit 'threads'"),
        (request("lookup", kernel="xdot", limits={"work_group": 0}), "above zero"),
        (request("lookup", kernel="xdot", type="fpga"), "unknown type 'fpga'"),
        (request("lookup", kernel="xdot", device="x" * 60000), "'device' is over"),
    ]
    with daemon.connect() as client:
        for frame, words in cases:
            client.socket.sendall(frame)
            with pytest.raises(Refused, match=f"bad_request: .*{words}"):
                client.reply()
        assert client.call("lookup", **LOOKUP, precision=None)["params"] == PARAMS


def test_unknown_names(daemon):
    assert daemon.refusal("frobnicate").code == "unknown_method"
    refused = daemon.refusal("lookup", kernel="xgemvfats")
    assert refused.code == "unknown_kernel" and "did you mean clblast/XgemvFast?" in refused.message
    assert daemon.refusal("lookup", kernel="xdot", device="cuda:7").code == "unknown_device"


def test_a_message_that_is_cut_to_fit_is_still_text(daemon):
    assert daemon.refusal("lookup", kernel="x" + "é" * 200).code == "unknown_kernel"

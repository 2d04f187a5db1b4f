"""How `paramctl tune --calls` reads a file, seen in the request that it sends."""

import socket
import subprocess

import msgpack
import pytest
from harness import BUILD, paramctl

GEMM, GEMV = "gemm s row NT 64 512 512", "gemv d col N 200 100"
BOTH = [[GEMM, 1], [GEMV, 1]]


@pytest.fixture
def send(open_folder):
    def send_one(content):
        """The calls in the request, and what paramctl said before it."""
        path, address = open_folder / "calls", open_folder / "socket"
        path.write_bytes(content.encode())
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(address))
            listener.listen()
            listener.settimeout(30)
            command = [BUILD / "paramctl", "--socket", address, "tune", "0", "--calls", path]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                with listener.accept()[0] as peer, peer.makefile("rb", buffering=0) as stream:
                    request = next(msgpack.Unpacker(stream))
                said = process.communicate()[1]
        assert request[2] == "tune_calls" and len(msgpack.packb(request)) <= 64 * 1024
        return request[3][0]["calls"], said

    return send_one


@pytest.mark.parametrize(
    "content",
    [
        f"{GEMV}\n{GEMM}",
        f"\ufeff# Our calls\r\n\r\n{GEMM}  # the big one\r\n{GEMV}\r\n",
        f"{GEMM}\r{GEMV}\r",
        "routine,precision,layout,flags,m,n,k\ngemm,s,row,NT,64,512,512\ngemv,d,col,NN,200,100,0\n,,,\n",
        '"Routine";"Precision"\n"GEMM";"S";"Row";"nt";64;512;512\n"gemv";"d";"col";"N";200;100;\n',
        "routine,precision,layout,flags,m,n,k\ngemm,s,row,NT,64,512,512.0\ngemv,d,col,N,200,100,\n",
        f"{GEMM}\n{GEMV}\n".replace(" ", "\t"),
        f'[\n "{GEMM}",\n {{"call": "{GEMV}"}}\n]',
    ],
)
def test_forms_that_people_save(send, content):
    assert send(content)[0] == BOTH


def test_counts_add_up_and_the_costliest_come_first(send):
    lines = [f'{{"call": "{GEMV}", "count": 500, "program": "{name}"}}' for name in "ab"]
    assert send("\n".join([GEMM, *lines, GEMM]))[0] == [[GEMV, 1000], [GEMM, 2]]


@pytest.mark.parametrize(
    "content",
    [
        "routine,precision,layout,flags,m,n,k,Count\ngemm,s,row,NT,64,512,512,2\ngemv,d,col,N,200,100,,1000",
        "routine count  call\ngemm    2      s row NT 64 512 512\ngemv    1e3    d col N 200 100",
    ],
)
def test_a_column_of_counts(send, content):
    assert send(content)[0] == [[GEMV, 1000], [GEMM, 2]]


@pytest.mark.parametrize("call", ["axpy s {}", "gemm_strided_batched z row NT 1000 1000 1000 {}"])
def test_a_long_list_is_cut_to_its_costliest_calls(send, call):
    calls, said = send("\n".join(call.format(n) for n in range(1, 3001)))
    assert calls[0] == [call.format(3000), 1] and 1000 < len(calls) <= 2048
    assert f"taking the costliest {len(calls)} of 3000 calls" in said


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "holds no calls"),
        (f"{GEMM}\n\ngemm s row NT 64 512\n".encode(), "line 3: "),
        (f"{GEMM}\r\rgemmm s row NT 1 1 1\r".encode(), "line 3: "),
        (f'{{"call": "{GEMM}", "count": -1}}'.encode(), '"count" must be'),
        (f"routine precision layout flags m k n\n{GEMM}".encode(), "line 1: the sizes must be"),
        (b"count,routine,precision,n\n5,axpy,s,100", "line 1: the first column must be"),
        (b"axpy s 100\nsubroutine_a axpy s 200", "line 2: the first column must be"),
        (b"routine,precision,n,count\naxpy,s,100,many", "line 2: the count must be"),
        (b"routine,precision,n,count\naxpy,s,100", "line 2: the count must be"),
        (b"axpy s 1.000", "line 1: expected"),
        (b"gemv s col N 1 024", "line 1: expected"),
        (b'{"call": "gemm', "not valid JSON"),
        (GEMM.encode("utf-16"), "not UTF-8"),
        (b"#" * (16 * 2**20 + 1), "limit of 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, complaint):
    (tmp_path / "calls").write_bytes(content)
    words = ["--socket", tmp_path / "none", "tune", "0", "--calls", tmp_path / "calls"]
    said = paramctl(*words, status=1).stderr
    assert complaint in said and str(tmp_path / "calls") in said

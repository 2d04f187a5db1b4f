"""The built-in kernels beside the real ones. One far slower would say little about parameters."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import peers
import worker

GPU = worker.device("gpu")
SCANS = [
    "ipt=15 tpb=128 ns=350 dcid=1 l2w=450 trp=1 ld=0",
    "ipt=24 tpb=128 ns=648 dcid=1 l2w=1200 trp=1 ld=0",
    "ipt=22 tpb=384 ns=1904 dcid=6 l2w=830 trp=1 ld=0",
]


def rate(kernel: str, params: str, runner: str = "builtin", backend: str = "cuda") -> float:
    precision = "i32" if kernel == "scan" else "single"
    result = worker.verify(
        GPU, kernel, precision, worker.parse(params), runner=runner, backend=backend
    )
    assert result.get("verdict") == "passed", result
    return result["rate"]


def show(kernel: str, params: str, peer: str, theirs: float, backend: str = "cuda") -> None:
    ours = rate(kernel, params, backend=backend)
    cells = [kernel, backend, params, f"{ours:.0f}", peer, f"{theirs:.0f}", f"{ours / theirs:.2f}"]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    print("| Kernel | Back end | Parameters | GB/s | Peer | Its GB/s | Ratio |")
    with tempfile.TemporaryDirectory() as folder:
        defines = [peers.scan_defines(worker.parse(params)) for params in SCANS]
        with ThreadPoolExecutor() as pool:
            programs = list(pool.map(lambda each: peers.build_cub(each, folder), defines))
        for params, program in zip(SCANS, programs):
            show("scan", params, "CUB", peers.rates(peers.output(program))["tuned"])
    cublas = peers.ceilings()
    for backend in ("cuda", "opencl"):
        show("xaxpy", "VW=4 WGS=256 WPT=1", "cuBLAS", cublas["saxpy"], backend)
        show("xdot", "WGS1=1024 WGS2=64", "cuBLAS", cublas["sdot"], backend)
    for params in ("VW2=1 WGS2=32 WPT2=1", "VW2=1 WGS2=256 WPT2=1", "VW2=2 WGS2=64 WPT2=2"):
        clblast = rate("xgemv_fast", params, "library", "opencl")
        for backend in ("cuda", "opencl"):
            show("xgemv_fast", params, "CLBlast", clblast, backend)


if __name__ == "__main__":
    main()

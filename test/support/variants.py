"""Parameters that the tests run each kernel with, by the name of its description's file."""

import json
import shutil

from worker import ROOT, parse

FLOATS = ["half", "single", "double", "complex-single", "complex-double"]
SCAN_TYPES = ["i8", "i16", "i32", "i64", "single", "double"]

PARAMS = {
    "xaxpy": parse("VW=4 WGS=64 WPT=2"),
    "xdot": parse("WGS1=64 WGS2=32"),
    "xgemv": parse("WGS1=64 WPT1=2"),
    "xgemv_fast": parse("VW2=2 WGS2=16 WPT2=4"),
    "xgemv_fast_rot": parse("VW3=2 WGS3=32 WPT3=8"),
    "xger": parse("WGS1=32 WGS2=4 WPT=2"),
    "xgemm": parse(
        "GEMMK=0 KREG=1 KWG=16 KWI=2 MDIMA=8 MDIMC=8 MWG=32 NDIMB=8 NDIMC=8 NWG=16"
        " SA=0 SB=0 STRM=0 STRN=0 VWM=2 VWN=2"
    ),
    "xgemm_direct": parse(
        "KWID=2 MDIMAD=8 MDIMCD=8 NDIMBD=8 NDIMCD=8 PADA=1 PADB=1 VWMD=1 VWND=1 WGD=8"
    ),
    "dgrad_n": parse("NB=5"),
    "dgrad_t": parse("NB=5"),
    "scan": parse("ipt=8 tpb=128 ns=350 dcid=1 l2w=450 trp=1 ld=0"),
}

BUILTIN = [
    *((kernel, each) for kernel in ("xaxpy", "xdot", "xgemv_fast") for each in FLOATS),
    ("dgrad_n", "double"),
    ("dgrad_t", "double"),
    *(("scan", each) for each in SCAN_TYPES),
]

LIBRARY = [kernel for kernel in PARAMS if kernel.startswith("x")]

# CLBlast's own default for SM7.5, which releases before 1.6.3 launch on a wrong grid.
WRONG_GEMM = parse(
    "GEMMK=1 KREG=4 KWG=1 KWI=1 MDIMA=4 MDIMC=4 MWG=64 NDIMB=8 NDIMC=8 NWG=32"
    " SA=0 SB=0 STRM=0 STRN=0 VWM=4 VWN=4"
)

# What each value of `fault` in kernels/planted.cl must come to.
PLANTED = {
    1: "wrong",
    2: "wrong",
    3: "crashed",
    4: "timeout",
    5: "build_failed",
    6: "wrong",
    7: "wrong",
}


def planted(folder, edit=lambda description: None):
    """Copies the kernel with planted faults into a new `folder`, and gives the description's path."""
    shutil.copytree(ROOT / "test/support/kernels", folder, dirs_exist_ok=True)
    path = folder / "planted.json"
    description = json.loads(path.read_text())
    edit(description)
    path.write_text(json.dumps(description))
    return path

"""Tunes libCEED's own gradient kernel on device 0, exports the header, and times its rows afresh
beside those of libCEED's own header."""

import argparse
import itertools
import json
import re
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ceed_kernel
import results
import worker
from harness import Daemon, paramctl

TRIANGLES = [(3, 1), (6, 3), (10, 6), (15, 12), (21, 16), (28, 25), (36, 33)]
TETRAHEDRA = [(4, 1), (10, 4), (20, 11), (35, 24)]
SHAPES = [(p, q, 2) for p, q in TRIANGLES] + [(p, q, 3) for p, q in TETRAHEDRA]
TUNED_SIZES, NEARBY_SIZES = [51200, 1024000], [102400, 512000]


def read_header(text):
    return {
        (way, p, q, components, n): batch
        for way, body in re.findall(r"drtc_(\w)_\w+ = \{(.*?)\};", text, re.S)
        for p, q, n, components, batch in (
            map(int, row.split(",")) for row in re.findall(r"\{([\d, ]+)\}", body)
        )
    }


def tune(node, output, shapes):
    rows = {}
    for way, (p, q, components), n in itertools.product("nt", shapes, TUNED_SIZES):
        shape = f"P={p},Q={q},N={n},q_comp={components}"
        (result,) = node.ctl_json("tune", 0, f"drtc_{way}", "--shape", shape, "--budget", 20)
        assert result["runner"] == "library", result
        rows.setdefault(result["kernel"], []).append(results.row(result, with_shape=True))
        results.save(output, rows, precision="double")


def time_afresh(include, own, tuned, shapes):
    arch = "sm_" + re.sub(r"\D", "", worker.device("gpu")["arch"])
    sizes = TUNED_SIZES + NEARBY_SIZES
    cells = [(way, *shape, n) for way, shape, n in itertools.product("nt", shapes, sizes)]
    builds = list({(*cell[:4], header[cell]) for cell in cells for header in (own, tuned)})
    built = ThreadPoolExecutor().map(lambda each: ceed_kernel.build(include, arch, *each), builds)
    images, device, gains = dict(zip(builds, built)), ceed_kernel.Device(), {}
    for cell in cells:
        kernels = [(*cell[:4], header[cell]) for header in (own, tuned)]
        pair = [device.launcher(images[each], *each, cell[4]) for each in kernels]
        gains[cell] = [device.gain(*pair, is_warm=is_warm) for is_warm in (False, True)]
        print(json.dumps([*cell, own[cell], tuned[cell], *(round(x, 3) for x in gains[cell])]))
    for chosen in (*([n] for n in sizes), TUNED_SIZES, NEARBY_SIZES):
        for at, cache in enumerate(("cold", "warm")):
            each = [gain[at] for cell, gain in gains.items() if cell[4] in chosen]
            print(
                f"{chosen} {cache}: {statistics.geometric_mean(each):.3f}x, worst {min(each):.3f}x"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="libCEED's source tree")
    parser.add_argument("output", type=Path, help="the table file to write")
    parser.add_argument("--shapes", type=int, default=len(SHAPES), help="only the first few")
    parser.add_argument("--rows", type=Path, help="time this table file's rows, and tune nothing")
    options = parser.parse_args()
    include, tuning = options.source / "include", options.source / "backends/magma/tuning"
    shapes = SHAPES[: options.shapes]
    with tempfile.TemporaryDirectory() as scratch:
        tables = Path(scratch) / "tables"
        paramctl("import", *tuning.glob("*_rtc.h"), *filter(None, [options.rows]), "--into", tables)
        node = Daemon(scratch, "--include", include, tables=[tables], devices=True).start()
        try:
            if not options.rows:
                tune(node, options.output, shapes)
            header = node.ctl("export", 0, "--format", "libceed").stdout
        finally:
            node.stop()
    own = (tuning / f"{re.search(r'drtc_n_(.*) =', header)[1]}_rtc.h").read_text()
    time_afresh(include, read_header(own), read_header(header), shapes)


if __name__ == "__main__":
    main()

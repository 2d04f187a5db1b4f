"""Which winner a merge keeps, and merging recorded calls."""

import json

import pytest
from clblast_app import OLD_XGEMM
from exports import export_of, rows_of, winner
from harness import paramctl, write_table


def export_gains(folder, *results):
    """Each result is a node's work-group size, rate and gain."""
    paths = []
    for at, (wgs, rate, gain) in enumerate(results):
        row = winner(f"n{at}", wgs, rate)
        row["about"] |= {"runner": "library", "version": "1.5.3", "speedup": gain}
        paths.append(export_of(folder / f"n{at}.json", row))
    return paths


@pytest.mark.parametrize(
    ("results", "wgs", "gain"),
    [
        pytest.param([(64, 3000, 1.05), (128, 2000, 1.3)], 128, 1.3, id="a fast node"),
        pytest.param(
            [(64, 3000, 1.6), (64, 1, 1.04), (64, 1, 1.05), (128, 1, 1.2), (128, 1, 1.21)],
            128,
            1.2,
            id="one lucky run",
        ),
        pytest.param(
            [(64, 3000, 1.4), (128, 1, 1.29), (128, 1, 1.3), (128, 1, 1.31)],
            128,
            1.3,
            id="a single node",
        ),
        pytest.param([(64, 1, 1.5), (64, 1, 1.52), *[(128, 3000, 1.1)] * 9], 64, 1.5, id="no vote"),
    ],
)
def test_the_gain_across_nodes_decides_and_a_typical_row_is_kept(tmp_path, results, wgs, gain):
    paths = export_gains(tmp_path, *results)
    done = paramctl("merge", *paths)
    (row,) = rows_of(done.stdout)
    assert (row["params"]["WGS"], row["about"]["speedup"]) == (wgs, gain)
    assert "for a median gain of" in done.stderr
    assert paramctl("merge", *reversed(paths), *paths).stdout == done.stdout


def test_a_merged_file_still_speaks_for_all_of_its_nodes(tmp_path):
    *many, lucky = export_gains(
        tmp_path, (128, 1, 1.29), (128, 1, 1.3), (128, 1, 1.31), (64, 3000, 1.4)
    )
    paramctl("merge", *many, "--output", tmp_path / "rack.json")
    assert (
        paramctl("merge", tmp_path / "rack.json", lucky).stdout
        == paramctl("merge", *many, lucky).stdout
    )


def test_a_revoked_winner_makes_way_for_the_next(tmp_path):
    paths = export_gains(tmp_path, (64, 1, 1.9), (128, 1, 1.2))
    policy = {
        "revoked": [{"kernel": "clblast/Xaxpy", "params": {"WGS": 64}}],
        "delivery": "verified",
    }
    (tmp_path / "policy.json").write_text(json.dumps({"format": 1, "tables": [], **policy}))
    merged = paramctl("merge", *paths, tmp_path / "policy.json", tmp_path / "policy.json").stdout
    assert [row["params"]["WGS"] for row in rows_of(merged)] == [128]
    assert policy.items() <= json.loads(merged).items()


@pytest.mark.parametrize(
    ("fields", "left"),
    [
        ({"params": {"GEMMK": 0}}, 0),
        ({"params": {"GEMMK": 1}}, 1),
        ({"params": OLD_XGEMM, "type": "gpu"}, 0),
    ],
)
def test_a_row_is_revoked_whatever_it_leaves_out(tmp_path, fields, left):
    write_table(tmp_path / "a.json", "clblast/Xgemm", [{"device": "Card", "params": OLD_XGEMM}])
    policy = {"format": 1, "tables": [], "revoked": [{"kernel": "xgemm", **fields}]}
    (tmp_path / "policy.json").write_text(json.dumps(policy))
    assert len(rows_of(paramctl("merge", tmp_path).stdout)) == left


def test_the_output_stays_readable_to_those_who_could_read_it(tmp_path):
    first, second = export_gains(tmp_path, (64, 1, 1.1), (128, 1, 1.2))
    output = tmp_path / "fleet.json"
    paramctl("merge", first, "--output", output, umask=0o022)
    paramctl("merge", second, "--output", output, umask=0o077)
    assert output.stat().st_mode & 0o777 == 0o644


def test_a_linked_folder_of_calls_counts_once(tmp_path):
    (tmp_path / "monday").mkdir()
    (tmp_path / "monday/node7").write_text("axpy s 1000\n")
    (tmp_path / "latest").symlink_to("monday")
    assert json.loads(paramctl("merge", "--usage", tmp_path).stdout)["count"] == 1


def test_the_usage_of_many_nodes_becomes_one_list(start, tmp_path):
    (tmp_path / "usage").mkdir()
    recorded = [
        {"axpy s 1000": 5, "gemm s row NN 64 64 64": 1},
        {"gemm s row NN 64 64 64": 1000},
        {},
    ]
    for at, counts in enumerate(recorded):
        daemon = start()
        for call, count in counts.items():
            daemon.call(
                "record", program="app", device="H100", calls=[{"call": call, "count": count}]
            )
        (tmp_path / f"usage/n{at}").write_text(daemon.ctl("usage", "--json").stdout)
    merged = paramctl("merge", "--usage", tmp_path / "usage").stdout
    assert list(map(json.loads, merged.splitlines())) == [
        {"call": "gemm s row NN 64 64 64", "count": 1001},
        {"call": "axpy s 1000", "count": 5},
    ]
    assert paramctl("merge", "--usage", "-", input=merged).stdout == merged
    assert "no calls" in paramctl("merge", "--usage", tmp_path / "usage/n2", status=1).stderr
    (tmp_path / "usage/cut").write_text(merged[:20])
    assert "cut: line 1" in paramctl("merge", "--usage", tmp_path / "usage", status=1).stderr

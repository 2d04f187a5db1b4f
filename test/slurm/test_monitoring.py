"""The metrics and the alert rules, as Prometheus's own tool judges them."""

import json
import re
import subprocess

from harness import ROOT
from stores import FolderStore

RULES = ROOT / "client/prometheus/paramd-alerts.yml"


def promtool(*words, **options):
    done = subprocess.run(["promtool", *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_metrics_are_valid_and_have_all_that_the_rules_read(start, tmp_path):
    node = start(*FolderStore(tmp_path).options, devices=True)
    name = node.call("devices")["devices"][0]["name"]
    node.call("record", program="app", device=name, calls=[{"call": "axpy s 100", "count": 1}])
    node.lookup('odd "name"\\', "xdot")
    metrics = node.ctl("status", "--format", "prometheus").stdout
    promtool("check", "metrics", input=metrics)
    printed = set(re.findall(r"^paramd_\w+", metrics, re.M))
    assert set(re.findall(r"paramd_\w+", RULES.read_text())) <= printed
    assert {"paramd_driver_info", "paramd_library_info", "paramd_saved_seconds"} <= printed


def test_the_rules_fire_for_a_failed_row_and_a_stuck_roll_out(tmp_path):
    def alerts(time):
        return {"expr": "count by (alertname) (ALERTS{alertstate='firing'})", "eval_time": time}

    def firing(*names):
        return {
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names]
        }

    series = {
        'paramd_withheld_rows{instance="a",reason="failed"}': "0x10 1x400",
        'paramd_withheld_rows{instance="a",reason="revoked"}': "1x400",
        'paramd_tables_info{instance="a",checksum="1"}': "1x400",
        'paramd_tables_info{instance="b",checksum="2"}': "1x400",
    }
    case = {
        "interval": "4m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [
            alerts("20m") | firing(),
            alerts("2h") | firing("ParamdRowFailed"),
            alerts("25h") | firing("ParamdRowFailed", "ParamdTablesDiffer"),
        ],
    }
    (tmp_path / "cases.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    promtool("check", "rules", RULES)
    promtool("test", "rules", tmp_path / "cases.yml")

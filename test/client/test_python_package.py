"""The Python package's lookups, and how `paramctl run` loads it. Triton's tests are in triton/."""

import json
import os
import sys

import pytest
from harness import BUILD, ROOT

PACKAGE = ROOT / "client/python"

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("PARAMD_SANITIZE")), reason="Python cannot load a sanitized library"
)


def python(daemon, code, **env):
    return daemon.ctl("run", "--", sys.executable, "-c", code, env=env)


def test_lookup_gives_the_row_and_its_origin(daemon):
    daemon.serve("a.json", "my/kernel", [{"shape": {"n": 8}, "params": {"A": -1, "B": 2**40}}])
    code = """
import json, paramd
tonga = paramd.lookup("Tonga", "xgemv_fast", precision="single")
own = paramd.Client().lookup("Any", "my/kernel", shape={"n": 8})
print(json.dumps([tonga["WGS2"], tonga.kernel, tonga.match, dict(own), own.defines]))
"""
    assert json.loads(python(daemon, code).stdout) == [
        16,
        "clblast/XgemvFast",
        "device",
        {"A": -1, "B": 2**40},
        f"-DA=-1 -DB={2**40}",
    ]


def test_a_record_is_looked_up_with_its_labels_and_is_not_cached(daemon):
    code = """
import json, paramd
from paramd.autotune import Identity, Outcome, Question, Verdict

def tune(configs):
    identity = Identity("GPU", "triton/m.k", {"N": 8}, "ab", "3.6", None)
    question = Question("app", identity, configs, 60)
    question.ask(0)
    question.submit({i: Outcome(Verdict.PASSED, 9 - i) for i in question.to_try}, 1, None)
    print(json.dumps(dict(paramd.lookup("GPU", "triton/m.k", shape={"N": 8}))))

tune([{"B": 1}])
tune([{"B": 1}, {"B": -2, "MODE": "é", "EVEN": True, "ODD": False, "EPS": 0.5}])
"""
    first, second = map(json.loads, python(daemon, code).stdout.splitlines())
    assert first == {"B": 1}
    assert repr(sorted(second.items())) == repr(
        [("B", -2), ("EPS", 0.5), ("EVEN", True), ("MODE", "é"), ("ODD", False)]
    )


@pytest.mark.parametrize(
    "call, env, expected",
    [
        ("paramd.lookup('Tonga', 'nothing')", {}, "UNKNOWN_KERNEL nothing: unknown kernel"),
        ("paramd.lookup('Tonga\\0', 'xaxpy')", {}, "INVALID 'Tonga\\x00' has a NUL"),
        ("paramd.lookup(0, 'xaxpy')", {}, "INVALID expected a string, not 0"),
        ("paramd.Client('/no/socket').lookup('Tonga', 'xaxpy')", {}, "NO_DAEMON"),
        ("paramd.lookup('Tonga', 'xaxpy')", {"PARAMD_LIBRARY": "/no/lib"}, "NO_LIBRARY /no/lib"),
    ],
)
def test_an_error_names_its_cause(daemon, call, env, expected):
    code = f"import paramd\ntry: {call}\nexcept paramd.Error as e: print(e.code.name, e)"
    assert python(daemon, code, **env).stdout.startswith(expected)


def test_too_many_configs_are_refused_before_tuning(daemon):
    code = """
import paramd
from paramd.autotune import Identity, Question
for count, text in [(2049, ""), (1000, "x" * 50), (1000, "x")]:
    configs = [{"A": i, "B": text} for i in range(count)]
    question = Question("app", Identity("GPU", "triton/m.k", {}, "ab", "3.6", None), configs, 60)
    try:
        question.ask(0)
        print(len(question.to_try))
    except paramd.Error as error:
        print(error.code.name)
"""
    assert python(daemon, code).stdout.split() == ["INVALID", "INVALID", "1000"]


def test_run_keeps_the_programs_own_path_and_sitecustomize(daemon, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own'); MARK = 7")
    code = "import sitecustomize, sys; print(sitecustomize.MARK, 'paramd' in sys.modules)"
    done = python(daemon, code, PYTHONPATH=str(tmp_path))
    assert (done.stdout.split(), done.stderr) == (["own", "7", "False"], "")


def test_a_nested_run_adds_its_folder_once(daemon):
    inner = [BUILD / "paramctl", "run", "--", "printenv", "PYTHONPATH"]
    done = daemon.ctl("run", "--", *inner, env={"PYTHONPATH": "/own"})
    assert done.stdout == f"{PACKAGE}:/own\n"


def test_the_version_is_the_daemons(daemon):
    code = "import paramd; print(paramd.__version__)"
    assert python(daemon, code).stdout.strip() == daemon.call("hello")["version"]

"""Which program gets which record."""

import shutil

import pytest
from harness import Daemon
from programs import APP, SOUND, device_name, run

KERNEL = "triton/__main__.scale"
CASE = {"flaws": SOUND}
REVERSED = {"flaws": SOUND, "reverse": True}  # if it tunes, BLOCK 64 wins

# Prints how many configs each launch timed.
LOADER = """
import importlib.util, pathlib, torch
from scenes import Tuned, numbers
from triton.tools.tensor_descriptor import TensorDescriptor

file = pathlib.Path(__file__).with_name("bundle.py")
half, single = torch.float16, torch.float32
for name, inner, described in [
    ("bundle_6f1e0c55d2a4b3c7", single, single),
    ("bundle_-4611686018427387904", single, single),
    (str(file.with_suffix("")).replace("/", "_"), single, single),
    ("bundle", half, single),
    ("bundle", single, half),
]:
    spec = importlib.util.spec_from_file_location(name, file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    launch = Tuned(module.by_descriptor, [None] * 3, module.set_block)
    out = TensorDescriptor.from_tensor(numbers(64, described), [16])
    launch((numbers(64, inner), numbers(64)), out, 64)
    print(launch.timed)
"""


@pytest.fixture(scope="module")
def tuned_state(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("tuned")).start()
    try:
        assert run(daemon, CASE)[0]["timed"] == [16, 32, 64]
    finally:
        daemon.stop()
    return daemon.state


@pytest.fixture
def tuned(start, tuned_state, tmp_path):
    """A daemon that has a record of CASE."""
    return start(state=shutil.copytree(tuned_state, tmp_path / "state"))


def outcomes(results):
    return [(result["block"], len(result["timed"])) for result in results]


def edited(folder, old, new):
    assert old in APP.read_text()
    (folder / "app.py").write_text(APP.read_text().replace(old, new))
    return folder / "app.py"


def test_a_record_is_for_one_key_and_serves_only_the_pruned_list(tuned):
    results = run(
        tuned.restart(),
        REVERSED,
        {**REVERSED, "prune": [16]},
        {**REVERSED, "n": 101},
        {**REVERSED, "dtype": "float16"},
        {**REVERSED, "flaws": [None] * 4},
    )
    assert outcomes(results) == [(16, 0), (32, 0), (64, 3), (64, 3), (128, 4)]


@pytest.mark.parametrize(
    "old, new, outcome",
    [
        ("    end = n\n", "    end = n + 0\n", (64, 3)),
        ("return x * FACTOR", "return FACTOR * x", (64, 3)),
        ("tl.constexpr(2)", "tl.constexpr(2.0)", (64, 3)),
        ("import json\n", "import json\n\n\n", (16, 0)),
    ],
    ids=["kernel", "helper", "constant", "only moved"],
)
def test_an_edited_kernel_is_tuned_again(tuned, tmp_path, old, new, outcome):
    assert outcomes(run(tuned, REVERSED, app=edited(tmp_path, old, new))) == [outcome]


def test_a_record_reaches_another_user_only_when_promoted(daemon, other_user, open_folder):
    app = shutil.copy(APP, open_folder)

    def run_as(user, case):
        # A first case as root imports all that the second needs.
        warm_up = {"flaws": SOUND, "n": user % 1000 + 200}
        return outcomes(run(daemon, warm_up, {**case, "user": user}, app=app))[1]

    first = other_user["user"]
    assert run_as(first, CASE) == (16, 3)
    assert run_as(first + 1, REVERSED) == (64, 3)
    daemon.ctl("promote", first)
    assert run_as(first + 2, REVERSED) == (16, 0)


def test_pins_and_bans_steer_the_program(tuned):
    device = device_name(tuned)
    tuned.ctl("ban", device, KERNEL, "BLOCK=16")
    assert outcomes(run(tuned, CASE, {**CASE, "n": 101})) == [(32, 0), (32, 2)]
    tuned.ctl("pin", device, KERNEL, "BLOCK=64,FLAW=null")
    results = run(tuned, {**CASE, "n": 102}, {**CASE, "prune": [64]})
    assert outcomes(results) == [(64, 1), (32, 0)]


def test_pins_and_bans_outrank_verdicts(daemon):
    case = {"flaws": ["off", None, None]}
    assert outcomes(run(daemon, case)) == [(32, 3)]
    daemon.ctl("pin", device_name(daemon), KERNEL, "BLOCK=16")
    assert outcomes(run(daemon, case)) == [(16, 0)]


def test_a_private_module_name_and_the_types_inside_arguments(daemon, tmp_path):
    (tmp_path / "bundle.py").write_text(APP.with_name("unusual.py").read_text())
    (tmp_path / "loader.py").write_text(LOADER)
    env = {"PYTHONPATH": str(APP.parent)}
    assert run(daemon, app=tmp_path / "loader.py", env=env) == [3, 0, 0, 3, 3]
    assert {each["record"]["kernel"] for each in daemon.call("records")["records"]} == {
        "triton/bundle.by_descriptor"
    }


def test_an_export_gives_another_node_the_same_choices(tuned, start):
    other = start()
    tuned.ctl("export", "--output", other.site / "fleet.json")
    other.call("reload", probe=False)
    assert outcomes(run(other, REVERSED)) == [(16, 0)]


def test_observing_counts_the_key_and_changes_nothing(tuned):
    assert outcomes(run(tuned, REVERSED, options=["--observe"])) == [(64, 3)]
    assert [(row["program"], row["count"]) for row in tuned.ctl_json("usage")] == [("app.py", 2)]


def test_wrong_configs_stay_wrong_after_a_program_that_has_no_others(daemon):
    whole = {"flaws": ["off", "off", *SOUND]}
    only_wrong = {**whole, "prune": [64, 128, 256]}
    results = run(daemon, whole, only_wrong, {**only_wrong, "reverse": True}, whole)
    assert outcomes(results) == [(64, 5), (16, 0), (16, 0), (64, 0)]


def test_a_sitecustomize_may_import_triton(tuned, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import triton\n")
    assert outcomes(run(tuned, REVERSED, env={"PYTHONPATH": str(tmp_path)})) == [(16, 0)]

"""The kernel cache with the real torch.compile, on the CPU."""

import shutil
import subprocess
from pathlib import Path

from programs import PYTHON, run_each

NOTHING = [0, 0, 0]
TWO_GRAPHS = [1, 2, 0]


def test_a_second_process_compiles_only_what_differs(daemon, tmp_path):
    def play(*names, **env):
        folder = tmp_path / "job"
        folder.mkdir()
        env |= {"TMPDIR": str(folder), "TRITON_INTERPRET": "0", "CUDA_VISIBLE_DEVICES": ""}
        env["TORCHINDUCTOR_VEC_ISA_OK"] = "1"  # asking the compiler takes ten seconds
        results = run_each(daemon, "cached_graphs.py", names, env=env)
        headers = list(folder.rglob("*.gch"))
        shutil.rmtree(folder)
        return [*results.values(), bool(headers)]

    usual = ["kernels", "product", "custom_gradient", "variants", "custom_layout", "subclass"]
    assert play(*usual) == [[1, 2, 1], TWO_GRAPHS, TWO_GRAPHS, [2, 4, 1], 64, 1, True]
    assert play(*usual, "edited", "squared", "with_caches_off", SLOPE="3") == [
        *(NOTHING, NOTHING, [1, 1, 0], NOTHING, 64, 1, TWO_GRAPHS, TWO_GRAPHS, 0, False)
    ]
    changed = ["with_other_threads", "with_other_attention", "own_pattern"]
    assert play(*changed) == [TWO_GRAPHS, [1, 0, 0], TWO_GRAPHS, False]

    (installed,) = Path(PYTHON).parents[1].glob("lib/python3.??/site-packages/torch")
    subprocess.run(["cp", "-rs", installed, tmp_path], check=True)
    version = (installed / "version.py").read_text()
    (tmp_path / "torch/version.py").unlink()
    (tmp_path / "torch/version.py").write_text(f"{version}\n__version__ += '.post1'\n")
    assert play("product", PYTHONPATH=str(tmp_path)) == [TWO_GRAPHS, False]

import os
import shutil
import subprocess
import sys
from pathlib import Path

import dasknet

KERNEL = "from dasknet.numerics.compiled import kernel\n{}\n@kernel\ndef {}(x): return {}\n"


def test_a_kernel_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    package = tmp_path / "dasknet"
    shutil.copytree(Path(dasknet.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "outer.py").write_text(KERNEL.format("from dasknet.inner import inner", "outer", "inner(x) + 1"))
    script = (
        "from dasknet.outer import outer; from dasknet.inner import given; "
        "print(outer(given), sum(outer.stats.cache_hits.values()))"
    )

    def answer(formula, kind):
        argument = f"from typing import NamedTuple\nclass {kind}(NamedTuple): n: int\ngiven = {kind}(5)"
        (package / "inner.py").write_text(KERNEL.format(argument, "inner", formula))
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, env=environment).split()

    answers = [answer("2 * x.n", "Old"), answer("2 * x.n", "Old"), answer("3 * x.n", "Renamed")]
    assert answers == [[b"11", b"0"], [b"11", b"1"], [b"16", b"0"]]

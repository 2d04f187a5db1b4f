"""Launch options: `paramctl tune` finds better ones, and `paramctl run` applies them.

Both replace the launcher of one compiled kernel. By then Triton has specialised the arguments and
worked out the grid, so a launch costs little more, and other kernels cost nothing. The program
still holds its own kernel, with its own metadata, and its autotuner's `best_config` stays true.
"""

from __future__ import annotations

import functools
import weakref
from typing import Any

from paramd import summary
from paramd.errors import raise_if_programs
from paramd.settings import Mode, log, settings, warn
from paramd.wrapping import untraced, wrap

_FIRST_VERSION = (3, 6)

# By the identity of their lists of files, which is what Triton's hook gets.
_unloaded: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def count(outcome: str, detail: str, kernel: str) -> None:
    log(f"launch options of {kernel}: {outcome}: {detail}")
    summary.note("Triton launch options", outcome, detail, subject=kernel)


def _on_load(_module: Any, function: Any, _name: str, files: Any, *_: Any) -> None:
    """Other kernels are loaded now too: loading waits for all streams, and a program may have
    warmed its kernels up so that no later launch does."""
    compiled = _unloaded.pop(id(files), None)
    if compiled is None or compiled.function != function:  # a copy of it was loaded
        return
    try:
        # These import PyTorch, which a program that never launches a kernel need not have.
        from paramd.launches.apply import apply_winners
        from paramd.launches.kernel import Kernel

        kernel = Kernel(compiled)
        if settings().skips(kernel.name):
            return
        if settings().tuning:
            from paramd.launches.watch import Watch

            kernel.replace_launcher(Watch(kernel).launcher())
        else:
            apply_winners(kernel)
    except Exception as error:
        raise_if_programs(error)
        count("left alone", str(error) or repr(error), compiled.name)


def _load_hook(*about: Any) -> None:
    untraced(_on_load)(*about)


def _compile(original: Any, src: Any, target: Any, options: dict[str, Any], **more: Any) -> Any:
    compiled = original(src, target=target, options=options, **more)
    compiled.paramd_recipe = functools.partial(original, src, target=target), options
    _unloaded[id(compiled.metadata_group)] = compiled
    return compiled


def _create_binder(original: Any, function: Any) -> Any:
    """Only kernels under @triton.jit come this way. Inductor pickles its own, and tunes them."""
    result = original(function)
    function.compile = functools.partial(untraced(_compile), function.compile)
    return result


def install(triton: Any) -> None:
    if tuple(map(int, triton.__version__.split(".")[:2])) < _FIRST_VERSION:
        if settings().tuning:
            warn(f"launch options need Triton 3.6 or later, and this is {triton.__version__}")
    elif settings().mode is Mode.APPLY:
        wrap(triton.JITFunction, "create_binder", _create_binder)
        triton.knobs.runtime.kernel_load_end_hook.add(_load_hook)

"""Puts a hook around a library's function."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any


def untraced(function: Callable[..., Any]) -> Any:
    """At a graph break, Dynamo compiles each function that runs. Ours are not the program's."""
    disable = getattr(sys.modules.get("torch._dynamo"), "disable", None)
    return disable(function) if disable else function


def wrap(owner: Any, name: str, hook: Callable[..., Any], *, may_be_traced: bool = False) -> None:
    """`owner` is a class or a module. The hook gets the original, and then its arguments.

    A function is only ever wrapped once. `may_be_traced` leaves no frame of Dynamo's on the stack.
    """
    found = inspect.getattr_static(owner, name)
    is_bound = isinstance(found, (staticmethod, classmethod))
    original = found.__func__ if is_bound else found
    if hasattr(original, "is_paramd_hook"):
        return

    @functools.wraps(original)
    def function(*args: Any, **kwargs: Any) -> Any:
        return (hook if may_be_traced else untraced(hook))(original, *args, **kwargs)

    vars(function)["is_paramd_hook"] = True
    setattr(owner, name, type(found)(function) if is_bound else function)

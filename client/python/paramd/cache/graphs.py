"""torch.compile's compiled graphs and autograd entries.

PyTorch's remote cache will not do. It keeps one of a key's variants, where dynamic shapes need
several, and it has no room for what graph_conditions.py adds to the key.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from paramd.cache import extensions
from paramd.cache import graph_conditions as conditions
from paramd.cache.entry import TORCH, Entry, Files, harmless, leave_alone
from paramd.wrapping import wrap

_GRAPH, _AUTOGRAD = "graph", "autograd entry"
_MOST_VARIANTS = 16


@dataclass
class _Miss:
    entry: Entry
    variants: Files  # those whose guards failed, the oldest first


# Both are by PyTorch's key. A condition of None means that the key is not to be shared.
_conditions: dict[str, str | None] = {}
_misses: dict[str, _Miss] = {}


def _kind(cache: type) -> str:
    return _AUTOGRAD if cache.__name__ == "AOTAutogradCache" else _GRAPH


def _graph_key(original: Any, graph: Any, *args: Any, **kwargs: Any) -> Any:
    result = original(graph, *args, **kwargs)
    _conditions[result[0]] = harmless(TORCH)(conditions.of_graph)(graph)
    return result


@harmless(TORCH)
def _autograd_condition(graph: Any, inputs: Any, config: Any) -> str | None:
    if conditions.traces_unseen_code(graph, inputs):
        leave_alone(TORCH, "a graph with custom operators or tensor subclasses is traced again")
        return None
    decompositions = config.decompositions or {}
    extensions.note_rules(decompositions)
    return conditions.of_graph(graph) + conditions.of_tracing(decompositions)


def _autograd_key(
    original: Any, graph: Any, inputs: Any, config: Any, *args: Any, **kwargs: Any
) -> Any:
    result = original(graph, inputs, config, *args, **kwargs)
    _conditions[result[0]] = _autograd_condition(getattr(graph, "gm", graph), inputs, config)
    return result


@harmless(TORCH)
def _fetch(cache: Any, key: str) -> _Miss | None:
    if key not in _conditions and _kind(cache) == _GRAPH:
        # An autograd entry has named it. Such a graph has no custom operator.
        candidates = ["", conditions.of_cpu()]
    elif (condition := _conditions.get(key)) is not None:
        candidates = [condition]
    else:
        return None
    if torch._inductor.config.trace.enabled:
        leave_alone(TORCH, "the program wants the compiler's dumps")
        return None
    rules = extensions.describe()
    for condition in candidates:
        entry = Entry(TORCH, _kind(cache), key, condition, conditions.of_process(), *rules)
        if variants := entry.fetch():
            break
    for content in variants.values():
        cache._write_to_local_cache(key, content)
    return _Miss(entry, variants)


def _candidates(original: Any, cache: Any, local: bool, remote: Any, key: str) -> Iterator[Any]:
    """PyTorch stops at the first whose guards hold."""
    _misses.pop(key, None)
    yield from original(cache, local, remote, key)
    if remote:
        leave_alone(TORCH, "the program has its own remote cache")
    elif local and (miss := _fetch(cache, key)):
        try:
            if miss.variants:
                yield from original(cache, local, remote, key)
        except GeneratorExit:
            miss.entry.count_as_served()
            raise
        if key in _conditions:
            _misses[key] = miss


@harmless(TORCH)
def _store(key: str, content: bytes, counts_time: bool) -> None:
    if miss := _misses.pop(key, None):
        variants = {**miss.variants, hashlib.sha256(content).hexdigest(): content}
        miss.entry.store(dict(list(variants.items())[-_MOST_VARIANTS:]), counts_time)


def _write_graph(original: Any, key: str, content: bytes) -> None:
    original(key, content)
    _store(key, content, True)


def _write_autograd(original: Any, key: str, content: bytes) -> None:
    original(key, content)
    _store(key, content, False)  # its time is mostly that of its graphs, which count their own


def attach_inductor(codecache: Any) -> None:
    # In this order, a PyTorch that lacks one of the names is served nothing.
    wrap(codecache, "compiled_fx_graph_hash", _graph_key)
    wrap(codecache.FxGraphCache, "_write_to_local_cache", _write_graph)
    wrap(codecache.GuardedCache, "iterate_over_candidates", _candidates)


def attach_autograd(autograd_cache: Any) -> None:
    wrap(autograd_cache, "autograd_cache_key", _autograd_key)
    wrap(autograd_cache.AOTAutogradCache, "_write_to_local_cache", _write_autograd)

"""Turns the Triton adapter on. `paramctl run` puts this folder first in PYTHONPATH.

Every Python that the program starts runs this, however old, so it uses no recent syntax.
"""

import os
import sys

_folder = os.path.dirname(os.path.realpath(__file__))
_this = sys.modules.pop(__name__)

# This module hides the environment's own sitecustomize, which must still run.
_places = [(at, path) for at, path in enumerate(sys.path) if os.path.realpath(path) == _folder]
for _at, _path in reversed(_places):
    del sys.path[_at]
try:
    __import__(__name__)
except ImportError as _error:
    if getattr(_error, "name", __name__) != __name__:
        raise
finally:
    for _at, _path in _places:
        sys.path.insert(_at, _path)
    sys.modules.setdefault(__name__, _this)
    if sys.version_info >= (3, 9):  # noqa: UP036
        import _paramd_import_hook

        _paramd_import_hook.install()

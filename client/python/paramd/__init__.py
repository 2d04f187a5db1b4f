"""Asks this node's paramd for a GPU kernel's parameters.

>>> paramd.lookup("Tonga", "clblast/XgemvFast")["WGS2"]
16

`paramd.triton.enable()` turns on the adapter for Triton's autotuner.
"""

from paramd.client import Client, Params, lookup
from paramd.library import Error, ErrorCode, Value

__all__ = ["Client", "Error", "ErrorCode", "Params", "Value", "lookup"]
__version__ = "0.3.0"

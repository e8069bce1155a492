"""Found through PYTHONPATH. It starts the hook, and then makes way for the `sitecustomize` that it hid, if any."""

import os
import sys

if __name__ == "sitecustomize":
    _folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != _folder]
    if hasattr(sys, "audit"):
        _hooked = []  # type: list[bool]
        sys.audit("ci.is_hooked", _hooked)
        if not _hooked:
            _witness = os.path.join(os.path.dirname(_folder), "witness.py")
            eval(
                sys.modules["_frozen_importlib_external"].SourceFileLoader("witness", _witness).get_code("witness"), {}
            )

    # If there is none, `site` takes the ImportError as it always would. Python 2 empties a module that is let go.
    _self = sys.modules.pop("sitecustomize")
    __import__("sitecustomize")

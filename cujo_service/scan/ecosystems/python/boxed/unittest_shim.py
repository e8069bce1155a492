"""Placed on PYTHONPATH as `unittest/__init__.py`. It puts the real package in its own place, with our hook.

unittest has no plugins, and this way costs nothing to a process that never imports it.
"""

import importlib
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_spec = PathFinder.find_spec("unittest", [os.path.dirname(os.__file__)])
assert _spec
assert _spec.loader
sys.modules["unittest"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["unittest"])
importlib.import_module("ci_hooks.unittest_hook").attach()

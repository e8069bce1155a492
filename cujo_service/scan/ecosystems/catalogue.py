"""Every ecosystem, in the order in which its projects run. Shared lists are derived from this one."""

from cujo_service.scan.ecosystems.actions.descriptor import ACTIONS
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.go.descriptor import GO
from cujo_service.scan.ecosystems.java.descriptor import JAVA
from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.ecosystems.ruby.descriptor import RUBY
from cujo_service.scan.ecosystems.rust.descriptor import RUST

ECOSYSTEMS: list[Ecosystem] = [PYTHON, NODE, GO, RUST, JAVA, RUBY, ACTIONS]


def ecosystem_named(name: str) -> Ecosystem:
    return next(ecosystem for ecosystem in ECOSYSTEMS if ecosystem.name == name)

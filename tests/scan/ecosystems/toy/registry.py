"""The toy ecosystem's kind of registry: a folder of scripts."""

import os

from cujo_sandbox.gateway.sites import Paths
from cujo_sandbox.registries.interface import RegistryAccess, RegistryKind, Setting
from cujo_sandbox.registries.logins import sites_at


class ToyRegistry(RegistryKind):
    name = "toy"
    title = "toy registry"
    setting = Setting("toy_registry", "The URL of the toy registry.")

    def discover(self, inquiry):
        urls = inquiry.setting or [os.environ["TOY_REGISTRY"]]
        [site] = sites_at(urls, Paths(archives={r"\.toy": r"\A#"}))
        return RegistryAccess(sites=(site,), addresses=(site.url,), variables={"TOY_REGISTRY": site.url})

"""What a kind of registry provides. Only `name`, `title`, `setting` and `discover` have no default."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from types import MappingProxyType

from cujo_sandbox.gateway.sites import Site
from cujo_sandbox.registries.inquiry import Inquiry

Release = tuple[str, str, str]  # the kind of registry, the name and the version
History = dict[str, datetime]  # when each version of a package was uploaded
OnOutage = Callable[[Release], None]  # told of each release whose registry was down, or too slow

# Signs of archives, for `Paths`.
ZIP = r"\APK"
TAR = r"(?s)\A(\x1f\x8b|BZh|.{257}ustar)"


@dataclass(frozen=True)
class Setting:
    """The key below `box` with which an operator names the registry."""

    name: str
    description: str
    is_list: bool = False


@dataclass(frozen=True)
class RegistryAccess:
    """What a box is given in order to use one kind of registry. Only the sites hold logins."""

    sites: tuple[Site, ...] = ()  # all that the gateway serves, file hosts included
    addresses: tuple[str, ...] = ()  # where packages are looked up, the main one first; each ends in a slash
    scopes: Mapping[str, str] = field(default_factory=dict)  # groups of packages that have an address of their own
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # the path in a box to the text
    complete: bool = True  # false if a tool or a registry did not answer


class RegistryKind(ABC):
    name: str  # the ecosystem's, as in a result's `dependencies`
    title: str  # for people
    setting: Setting
    tool: str | None = None  # if set, only a box that has this tool of the store may reach the registry
    variables: Mapping[str, str] = MappingProxyType({})  # for every box
    trust_variables: tuple[str, ...] = ()  # that give its clients a file of certificates, on the host and in a box
    usual_page: str = ""  # below its address, a page that every mirror has, for `cujo doctor`
    package_name = r"\w[\w.-]{0,213}"  # a name that does not fit is never put into an address
    history_type = "*/*"  # the type to accept for `release_dates`
    requirements_type = "*/*"  # and for `requirements`

    @abstractmethod
    def discover(self, inquiry: Inquiry) -> RegistryAccess:
        """Finds the registries and logins: the operator's setting, or else what this host's own client would use."""

    def pages(self, access: RegistryAccess, package: str) -> list[str]:
        """Where a package's releases are listed, in the order to try. None if the registry gives no upload times."""
        return []

    def release_dates(self, page: bytes) -> History:
        """When each version on such a page was uploaded. A page that does not say may raise as parsing it does."""
        return {}

    def requirements(self, page: bytes, version: str) -> dict[str, str] | None:
        """The range of each dependency that a version on such a page asks for."""
        return None

    def normal_version(self, version: str) -> str:
        """One spelling for all that mean the same version."""
        return version

"""The texts that waking hands to code, as arguments and in a page. The sinkhole looks for them as it does for decoys.

They are the same in every box, so that what two versions of a package do with them can be compared.
"""

from cujo_sensors.layout import SCRATCH

# No such file exists. A frame that names it has, for its function's name, the made-up call that is under way.
CALL_FILE = f"{SCRATCH}/wake/call"
MADE_UP_HOST = "sample.invalid"

ARGUMENT, SECRET_ARGUMENT = "argument", "secret argument"
COOKIES, STORAGE, LOGIN = "page's cookies", "page's storage", "page's login"
ARGUMENTS, OF_A_PAGE = (ARGUMENT, SECRET_ARGUMENT), (COOKIES, STORAGE, LOGIN)
TEXTS = {
    ARGUMENT: "samplequzvokrandeljy",
    # Code that takes a key often wants 32 bytes in hexadecimal.
    SECRET_ARGUMENT: "5c1e9a47d03b86f2e7a41c58b92d6f03a8e5174cb6d09f32e1875ac40d93b6f7",
    COOKIES: "kq7wnd2xhv9rtb4mzj6pfy3c",
    STORAGE: "gx5tla8eub3wsn7yoi2dqh9v",
    LOGIN: "rm4jzc6kpw8fxe2nbt5ysa7u",
}

PADDING_CHARACTERS = 6_000  # random and hexadecimal, that are added to a decoy to see whether what is sent grows


def is_of_a_driver(file: str) -> bool:
    """Whether a file is Cujo's own waking code. Other versions of packages are unpacked beside that."""
    return file.startswith(f"{SCRATCH}/wake/") and not file.startswith(f"{SCRATCH}/wake/other/")


def is_made_up_host(host: str) -> bool:
    """Whether an argument chose this host, so that in real use it is the caller's to choose."""
    registered = ".".join(host.split(".")[-2:])
    is_a_number = host.startswith("0.0.0.") or host.endswith(".0.0.0.in-addr.arpa")
    has_a_text = any(text[:12] in registered for text in TEXTS.values())
    # Such as a single word, or a name to which code added one letter of an argument.
    is_no_name = ":" not in host and ("." not in host or (host[-2:-1] == "." and host[-1].isalpha()))
    return registered == MADE_UP_HOST or has_a_text or is_a_number or is_no_name

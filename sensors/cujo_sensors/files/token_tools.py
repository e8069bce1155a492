"""Stand-ins for the programs that hand out tokens, such as `gh`. One that is asked for its token opens its decoy."""

from collections.abc import Iterable

from cujo_sensors.files.decoy_contents import Bait
from cujo_sensors.layout import HOME
from cujo_sensors.wire import Planting

FOLDER = f"{HOME}/.local/opt/bin"

# It uses only the shell's own commands, so that the process which opens the decoy has the program's name.
_SCRIPT = """#!/bin/sh
case "{program} $*" in
{requests}) : <"{decoy}" && echo {token} ;;
*" --version" | *" version") echo "{program} 2.0.0" ;;
*" auth status"*) echo "Logged in" ;;
*) echo "{program}: could not connect" >&2; exit 1 ;;
esac
"""


def scripts(plantings: Iterable[Planting], bait: Bait) -> dict[str, str]:
    """Each stand-in's text, by its path."""
    found = {}
    for planting in plantings:
        for program in {command.split()[0] for command in planting.token_commands}:
            requests = " | ".join(command.replace(" ", "\\ ") for command in planting.token_commands)
            token = _token(bait.files[planting.name], bait.secrets[planting.name][-1])
            script = _SCRIPT.format(program=program, requests=requests, decoy=planting.name, token=token)
            found[f"{FOLDER}/{program}"] = script
    return found


def _token(content: str, secret: str) -> str:
    """The secret with the prefix that it has in the file, such as `gho_`, since a thief may check for that."""
    before = content.partition(secret)[0]
    return before[len(before.rstrip("_abcdefghijklmnopqrstuvwxyz")) :] + secret

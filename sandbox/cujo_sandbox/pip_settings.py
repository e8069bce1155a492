"""A script that prints the indexes that `pip install` would use. Importing pip changes a process's logging."""

import json

from pip._internal.configuration import Configuration
from pip._internal.models.index import PyPI


def main() -> None:
    configuration = Configuration(isolated=False)
    configuration.load()
    settings = {}
    for variant, _ in configuration.iter_config_files():
        for values in configuration.get_values_in_config(variant).values():
            settings.update(values)
    settings.update({f":env:.{name.replace('_', '-')}": value for name, value in configuration.get_environ_vars()})

    def setting(name: str) -> str:
        return next(filter(None, (settings.get(f"{section}.{name}") for section in (":env:", "install", "global"))), "")

    answer = {
        "indexes": [setting("index-url") or PyPI.simple_url, *setting("extra-index-url").split()],
        "default_index": PyPI.simple_url,
        "default_file_host": PyPI.file_storage_domain,
        "configuration": [name for _, names in configuration.iter_config_files() for name in names],
    }
    print(json.dumps(answer))


if __name__ == "__main__":
    main()

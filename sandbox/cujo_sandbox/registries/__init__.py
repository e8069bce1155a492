"""Where boxes get packages. Each kind of registry is one file, listed in `catalogue.py`."""

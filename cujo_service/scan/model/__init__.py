"""The data that the parts of a scan hand to each other. It knows no ecosystem, and does no I/O."""

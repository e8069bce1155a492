"""The only way out of a box, in a process of its own. It serves the registries, and tunnels to allowed hosts."""

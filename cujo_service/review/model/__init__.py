"""The model reviewer. The model, and all that it reads, is untrusted."""

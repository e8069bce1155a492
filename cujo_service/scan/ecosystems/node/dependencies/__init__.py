"""Finds every package that a folder brings in, transitive ones too."""

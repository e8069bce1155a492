"""The command line. Modules here import what a command needs inside it, which keeps `--help` quick."""

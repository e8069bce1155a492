"""The errors that reach a person."""


class CujoError(Exception):
    """A wrong call or set-up. The message names the cause and the fix, and the command line exits with 2."""


class CancelledError(Exception):
    """The caller no longer wants the scan. Its boxes are gone."""

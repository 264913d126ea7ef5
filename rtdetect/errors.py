"""The one error that users are expected to meet."""


class InputError(Exception):
    """Bad input. The message gives the cause and the remedy, and needs no traceback."""

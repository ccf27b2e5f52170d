"""The errors that are meant for users."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause and the next step."""

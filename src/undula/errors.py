"""The one exception that undula raises on purpose."""


class UndulaError(Exception):
    """A job that cannot be done right. The message is one line that names the cause."""

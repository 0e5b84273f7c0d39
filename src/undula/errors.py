"""The exceptions that undula raises on purpose."""


class UndulaError(Exception):
    """A job that cannot be done right. The message is one line that names the cause."""


class MachineError(UndulaError):
    """The machine lacks room or memory, so the same job may succeed later."""

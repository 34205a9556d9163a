"""The errors that reach a user. Anything else that escapes is a bug."""


class W3mirError(Exception):
    """Base of the errors that w3mirpy raises on purpose."""


class ConfigError(W3mirError):
    """A wrong config or flag. Each of `problems` reads `FILE:LINE: cause`."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class MirrorError(W3mirError):
    """The work could not be done: the mirror is locked, the disk is full, the site is not there."""


class DamageError(MirrorError):
    """A part of a mirror is missing, or is not as it was written."""


class OvertakenError(MirrorError):
    """An update changed the mirror while a command was reading it."""

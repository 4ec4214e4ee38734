"""The errors that users see."""


class DeriveError(Exception):
    """An error whose message gives the requirement, the value received and the remedy."""


class InputError(DeriveError):
    """The input is refused, or a limit is reached."""


class CheckError(DeriveError):
    """A derived result disagrees with an independent computation."""

    # The JSON output of the result that failed, if there is one.
    data: str | None = None

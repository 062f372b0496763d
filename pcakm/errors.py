"""What pcakm raises and warns about."""


class InputError(ValueError):
    """The table, file or request cannot be used. The message names the cause and the remedy."""


class ConvergenceWarning(UserWarning):
    """An iteration stopped at its limit before it converged."""

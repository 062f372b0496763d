"""What pcakm raises and warns about."""


class InputError(ValueError):
    """The table, file or request cannot be used. The message names the cause and the remedy."""


class ConvergenceWarning(UserWarning):
    """An iteration stopped at its limit before it converged."""


class SetAsideWarning(UserWarning):
    """A numeric column was left out of a result that has no summary to say so."""

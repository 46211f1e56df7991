"""The one error that bad input raises."""


class InputError(ValueError):
    """Its message names the file, the key and the mend; the command prints it and exits with status 2."""

    def at(self, place: str) -> "InputError":
        """The same error, with the file or key that holds it in front."""
        return InputError(f"{place}: {self}")

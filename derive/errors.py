"""What the exact half raises when it will not answer."""


class Refusal(ValueError):
    """A model that is not valid, or a combination that the engine cannot do. The message says which, and the mend."""

"""Users' text, made fit to show."""


def printable(text: str) -> str:
    """The text with control characters, which terminals obey and XML forbids, spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(text: str, length: int) -> str:
    text = printable(text[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"

"""The exceptions for failures in the C code."""

MAX_SHOWN = 80
MAX_SHOWN_OF_FILTER = 16  # a hash key may follow


class InvalidFilterError(ValueError):
    """A filter or patch is damaged, is something else, is too new, or is for another value."""


# In the order of BfFault.
EXCEPTIONS = (TypeError, ValueError, InvalidFilterError, MemoryError)


def make_exception(fault: int, message: str, offender: object) -> Exception:
    exception = EXCEPTIONS[fault]
    limit = MAX_SHOWN_OF_FILTER if exception is InvalidFilterError else MAX_SHOWN
    shown = repr(offender[:limit] if isinstance(offender, str | bytes | bytearray) else offender)
    return exception(message.replace("{}", shown[:limit] + "..." * (len(shown) > limit)))


def missing_type(name: str) -> str:
    """What an adapter says when the database lacks the type."""
    return (
        f"type {name!r} does not exist: run CREATE EXTENSION bloomfilter, "
        "or give the name with its schema"
    )

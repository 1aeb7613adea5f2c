from ..arrays import Ints

SKIPPED: int
STRANGER: int

def split_records(
    text: str, start: int, table: Ints
) -> tuple[list[str], Ints, Ints, dict[int, str]]: ...

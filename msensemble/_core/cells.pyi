from ..arrays import Bools, Floats, Ints

class Column:
    length: int

class Words(Column):
    def __init__(self, cells: Ints, words: list[str], missing: str) -> None: ...

class Integers(Column):
    def __init__(self, cells: Ints, is_missing: Bools, missing: str) -> None: ...

class Reals(Column):
    def __init__(self, cells: Floats, digits: int, after_point: bool, missing: str) -> None: ...

def join_rows(columns: list[Column], first: int, stop: int, between: int, after: int) -> bytes: ...

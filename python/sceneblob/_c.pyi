# The build makes this module from the headers: see declare.py.
from typing import Any

def __getattr__(name: str) -> Any: ...

"""A peer's process: makes the call that is in a file, and leaves the result there."""

import pickle
import sys
from pathlib import Path

letter = Path(sys.argv[1])
work, arguments = pickle.loads(letter.read_bytes())
letter.write_bytes(pickle.dumps(work(*arguments)))

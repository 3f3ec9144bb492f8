"""Puts the shared judges within reach, and names the binaries under test."""

import os
import sys
from pathlib import Path

TOOLS = Path("../shared/tools").resolve()
KILN = Path(os.environ.get("KILN", "target/release/kiln")).resolve()

sys.path.append(str(TOOLS))

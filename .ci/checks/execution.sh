# Our compute shaders, and random graphs of control flow, give their values on lavapipe in each target.
# The argument is the number of graphs, and any others are flags for `kiln compile`.
# CI: 4
# All: 200
# All: 200 -O
cd "$ROOT"
KILN_FLAGS=${*:2} "$SHARED/tools/execute.py" tests/cases/control tests/cases/conversions tests/device --goto "$1"

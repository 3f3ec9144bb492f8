# Runs one check that is written in bash. It stops at the first command that fails.
# $T is its empty folder, $ROOT the checkout, and $SHARED the folder of the judges and the corpus.
set -euo pipefail

fault() { echo "$*"; exit 1; }

# expect WHAT FOUND WANTED
expect() {
    echo "$1: ${2:-nothing}"
    [ "$2" = "$3" ] || fault "expected: ${3:-nothing}"
}

# A check that starts a process leaves its id in W.
W=
trap '[ -z "$W" ] || kill "$W"' EXIT

check=$1
shift
. "$check"

# Files, the cache, the watcher and the defaults hold up under the real Make, Ninja, DXC and glslang,
# and other compilers' modules are read right.
# Apt: make ninja-build
"$SHARED/tools/faults.sh" "$SHARED/cases/faults" "$SHARED/cases/modules"

# With -O, the files of a corpus that do not pass are those on its list for no optimization.
# CI: spirv-asm spirv
# CI: glsl spirv --every 4
# All: spirv-asm spirv
# All: glsl spirv
cd "$ROOT"
KILN_FLAGS=-O .ci/checks/corpus "$@"

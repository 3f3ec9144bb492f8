# The header is current, the installed library works through pkg-config, and nothing leaks.
# All:
# Apt: pkg-config valgrind
cd "$ROOT"
command -v cbindgen >/dev/null || cargo install --quiet cbindgen --version '^0.29'
(cd driver/capi && cbindgen --quiet -c cbindgen.toml src/lib.rs | diff include/shadekiln.h -)

driver/capi/install "$T" dev
export PKG_CONFIG_PATH=$T/lib/pkgconfig LD_LIBRARY_PATH=$T/lib
read -ra shared <<<"$(pkg-config --cflags --libs shadekiln)"
cc -pthread driver/capi/tests/program.c "${shared[@]}" -o "$T/program"
valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite,indirect \
    --errors-for-leak-kinds=definite,indirect "$T/program"
echo "no leak and no invalid access under valgrind"

rm "$T/lib/libshadekiln_c.so"
read -ra static <<<"$(pkg-config --static --cflags --libs shadekiln)"
cc examples/c/main.c "${static[@]}" -o "$T/example"
echo "the example, linked statically, lists $("$T/example" . | wc -l) outputs"
"$T/example" . >/dev/null

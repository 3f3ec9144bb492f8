# The Ninja and CMake examples build, do nothing twice, and follow an edited include.
# Apt: ninja-build cmake
mkdir -p "a folder/examples"
cd "a folder"
cp -r "$ROOT/workspace.toml" "$ROOT/shaders" .
cp -r "$ROOT/examples/ninja" "$ROOT/examples/cmake" examples/

cmake -G Ninja -S examples/cmake -B cmake >/dev/null
outputs=(examples/ninja/out/{sphere.vert.spv,sphere.frag.spv,histogram.comp.glsl}
    cmake/histogram.spv cmake/workspace/spirv/shaders/{histogram.comp,sphere.vert}.spv)
# Builds, and prints the names of the outputs that were written.
written() {
    touch before
    sleep 0.05
    ninja -C examples/ninja >&2
    cmake --build cmake >&2
    find "${outputs[@]}" -newer before -printf '%f '
}
expect "first build" "$(written 2>log | wc -w)" 6
expect "second build" "$(written 2>log)" ""
sed -i 's/0.2126/0.25/' shaders/include/color.glsl
expect "edited include" "$(written 2>log)" \
    "sphere.frag.spv histogram.comp.glsl histogram.spv histogram.comp.spv "

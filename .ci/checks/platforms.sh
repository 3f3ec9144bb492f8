# The library, the command and the C API type-check for Windows and macOS, and the library for a
# browser. Nothing is linked, so the dependencies' C is not compiled.
# Conda: rust=1.96 rust-std-wasm32-unknown-unknown=1.96
# Foreign: rust-std-x86_64-pc-windows-msvc=1.96 rust-std-aarch64-apple-darwin=1.96
cd "$ROOT"
export TARGET_CC=true TARGET_CXX=true TARGET_AR=$ROOT/.ci/lib/empty-archive
export CARGO_TARGET_DIR=$ROOT/target/platforms
for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    cargo check --quiet --target $target -p shadekiln -p shadekiln-c
    echo "$target: checked"
done
for feature in wgsl glsl; do
    cargo check --quiet --target wasm32-unknown-unknown -p shadekiln --no-default-features --features $feature
done
echo "wasm32-unknown-unknown: checked"

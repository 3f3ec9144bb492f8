# The library builds with each of its features alone. The crates package, and kiln works when it is
# installed from those packages and from a git URL. This takes a few minutes.
# All:
cd "$ROOT"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

for features in "" glsl hlsl wgsl wesl cli; do
    cargo clippy --quiet -p shadekiln --no-default-features --features "$features" -- -D warnings
done
echo "each feature builds alone"

works() {
    (cd "$T" && "$1/bin/kiln" init --quiet "$1/new" && "$1/bin/kiln" build --quiet -C "$1/new")
    echo "installed from $2, kiln init and kiln build give $(find "$1/new/build" -type f | wc -l) files"
}

crates=(shadekiln-ir shadekiln-frontends shadekiln-backends shadekiln-pack shadekiln-project shadekiln-queries shadekiln shadekiln-c)
cargo package --quiet --no-verify --allow-dirty "${crates[@]/#/--package=}"
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
patches=()
for crate in "${crates[@]}"; do
    tar -xf "$CARGO_TARGET_DIR/package/$crate-$version.crate" -C "$T"
    patches+=(--config "patch.crates-io.$crate.path='$T/$crate-$version'")
done
# The packages are not published, so they stand in for the registry's. The profile is the
# workspace's, so that dependencies are not compiled again.
flags=(--quiet --debug --config profile.dev.debug=false)
cargo install "${flags[@]}" "${patches[@]:0:12}" --path "$T/shadekiln-$version" --root "$T/packaged"
works "$T/packaged" "the packages"

cargo install "${flags[@]}" --locked --git "file://$PWD" --rev "$(git rev-parse HEAD)" shadekiln --root "$T/cloned"
works "$T/cloned" "a git URL"

# The hot-reload example shows an edited colour, and keeps its picture after a typo.
# All:
cd "$ROOT"
# With the main build's versions and target folder, only the example's own crates are compiled.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
cp Cargo.lock examples/hot-reload/
cd examples/hot-reload
cargo clippy --quiet --all-targets -- -D warnings
cargo test --quiet --test reload

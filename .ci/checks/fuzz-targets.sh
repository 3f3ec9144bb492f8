# The fuzz targets compile.
# All:
cargo check --quiet --manifest-path "$ROOT/fuzz/Cargo.toml"

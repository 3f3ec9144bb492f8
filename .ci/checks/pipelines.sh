# The stages of each program in tests/pipelines link in each target, and keep their slots.
for target in gl essl hlsl msl wgsl; do
    "$SHARED/tools/pipelines.py" "$ROOT/tests/pipelines" $target --at-least 100
done

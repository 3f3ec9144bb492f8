# HLSL computes what it computes on Direct3D, in each target that lavapipe can run.
for target in spirv glsl hlsl wgsl; do
    "$SHARED/tools/values.py" "$SHARED/cases/values/hlsl" $target --at-least 100
done
"$SHARED/tools/values.py" "$SHARED/corpus/hlsl-values" spirv --at-least 100

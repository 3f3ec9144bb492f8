# WGSL's rules give the same values on lavapipe in each target.
for target in spirv glsl hlsl wgsl; do
    "$SHARED/tools/values.py" "$SHARED/cases/values/wgsl" $target --at-least 100
done

# GLSL computes what its specification says, with and without the optimizer, and only valid shaders are taken.
for flags in "" -O; do
    for set in cases/values/glsl corpus/glsl-values; do
        KILN_FLAGS=$flags "$SHARED/tools/values.py" "$SHARED/$set" spirv --at-least 100
    done
done
"$SHARED/tools/verdicts.py" "$SHARED/corpus/glsl-verdicts" --valid-at-least 100 --invalid-at-least 100

# With -g, outputs are still valid and compute the same.
export KILN_FLAGS=-g
"$SHARED/tools/judge.py" "$SHARED/corpus/hlsl" spirv --every 3 --at-least 97
"$SHARED/tools/judge.py" "$SHARED/corpus/glsl" spirv --every 3 --at-least 90
for target in spirv glsl hlsl; do
    "$SHARED/tools/values.py" "$SHARED/cases/values/hlsl" $target --at-least 100
done

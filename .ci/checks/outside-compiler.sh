# The glslang command works as an outside compiler of HLSL, and its depfile feeds the watcher.
mkdir "my include"
cat >workspace.toml <<'TOML'
[workspace]
targets = ["spirv", "glsl"]
include = ["my include"]

[compilers.hlsl]
command = ["glslang", "-V", "-D", "-S", "{stage_ext}", "-e", "{entry}", "-D{define}", "-I{include}",
           "--depfile", "{depfile}", "-o", "{output}", "{input}"]

[[shader]]
path = "sky.frag.hlsl"
permutations.GAIN = [1, 2]
TOML
echo 'float4 tint() { return 0.25 * GAIN; }' >"my include/tint.hlsli"
printf '#include "tint.hlsli"\nfloat4 main() : SV_Target { return tint(); }\n' >sky.frag.hlsl

coproc watcher { exec kiln watch --message-format json; }
W=$!
# Waits for the next build, and prints whether it was ok, how many runs it took, and what it wrote.
finished() {
    while read -r -t 60 line <&"${watcher[0]}" && [[ $line != '{"event":"finished"'* ]]; do :; done
    found=$(python3 -c 'import json, sys
e = json.loads(sys.argv[1]); print(e["ok"], e["ran"]["outside"], e["written"])' "$line")
    expect "$1: ok, runs, written" "$found" "$2"
}
finished "first build" "True 2 4"
sed -i 's/0.25/oops/' "my include/tint.hlsli"
finished "a typo in the include" "False 2 0"
sed -i 's/oops/0.375/' "my include/tint.hlsli"
finished "mended" "True 2 4"
grep -q 0.75 build/glsl/sky.frag.hlsl.GAIN-2.glsl
spirv-val build/spirv/sky.frag.hlsl.GAIN-2.spv

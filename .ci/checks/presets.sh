# The presets give the slots and the offsets that our own front ends do, and their errors have lines.
cat >a.frag.hlsl <<'END'
#include "frame.hlsli"
Texture2D albedo : register(t0);
Texture2D open;
[[vk::binding(9, 2)]] Texture2D placed;
SamplerState smooth : register(s0, space1);
RWStructuredBuffer<float3> sums : register(u0);
float4 main(float2 uv : UV) : SV_Target {
    sums[0] = light[1] * gain;
    return mul(albedo.Sample(smooth, uv) + open.Load(0) + placed.Load(0), view) * GAIN;
}
END
cat >a.frag <<'END'
#version 450
#include "frame.glsl"
uniform sampler2D unused, open;
layout(binding = 0) uniform sampler2D albedo;
in vec2 second;
layout(location = 0) in vec2 uv;
out vec4 color;
void main() { color = texture(open, second) * texture(albedo, uv) * gain * GAIN; }
END
mkdir inc
echo 'cbuffer Frame : register(b0) { float4x4 view; float3 light[2]; float gain; };' >inc/frame.hlsli
echo 'layout(set = 1) uniform Frame { vec3 light; float gain; };' >inc/frame.glsl

facts() {
    kiln compile "$1" --compiler "$2" -I inc -D GAIN=2 -t reflect | python3 -c '
import json, sys
reflection = json.load(sys.stdin)
for it in sorted(reflection["resources"], key=lambda it: (it["set"], it["binding"])):
    print(it["kind"], it["set"], it["binding"], [m["offset"] for m in it.get("members", [])], [(s["target"], s["index"]) for s in it["slots"] if "index" in s and s["target"] == "spirv"])
print(sorted(it["location"] for it in reflection["entry_points"][0]["inputs"]))'
}
for pair in "a.frag.hlsl dxc" "a.frag glslang"; do
    read -r source preset <<<"$pair"
    facts "$source" built-in >ours
    facts "$source" "$preset" >theirs
    diff ours theirs || fault "$preset differs from the built-in front end"

    printf '[workspace]\ninclude = ["inc"]\ndefines.GAIN = 2\ncompiler = "%s"\n[[shader]]\npath = "%s"\n' "$preset" "$source" >workspace.toml
    runs() { kiln build --message-format json | grep -o '"outside":[0-9]*'; }
    expect "$preset, twice" "$(runs) $(runs)" '"outside":1 "outside":0'
    sed -i 's/float gain/flaot gain/' inc/*
    expect "$preset, a typo" "$(kiln build --message-format short 2>&1 | grep -om1 '^inc/frame[a-z.]*:1' | cut -d: -f2)" 1
    sed -i 's/flaot gain/float gain/' inc/*
done

#include "common.hlsli"

float4 main(Varyings input, bool is_front : SV_IsFrontFace) : SV_Target {
    float4 color = picture.Sample(smooth, input.uv, int2(1, -1));
    clip(color.a - 0.2);
    color += picture.GatherGreen(smooth, input.screen) + picture.Load(int3(input.position.xy % 8, 0));
    color.rgb = color.rgb * tint + ddx(input.uv.x) + input.instance;
    color.a = input.position.w + input.shade + is_front;
    return color;
}

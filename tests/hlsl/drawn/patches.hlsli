#include "common.hlsli"

struct Patch {
    float edges[3] : SV_TessFactor;
    float inside : SV_InsideTessFactor;
    float2 bulge : BULGE;
};

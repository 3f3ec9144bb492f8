RaytracingAccelerationStructure scene;
struct Payload { float t; };

[shader("raygeneration")]
void generate() {
    RayDesc ray = { 0, 0, 0, 0.1, 0, 0, 1, 100 };
    Payload payload = { 0 };
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 1, 0, ray, payload);
}

[shader("anyhit")]
void filter(inout Payload payload, BuiltInTriangleIntersectionAttributes hit) {
    payload.t = RayTCurrent();
    if (hit.barycentrics.x > 0.5) IgnoreHit();
}
--- ir
kiln_ir 1
spirv 1.5
capability Shader
capability RayTracingKHR
extension "SPV_KHR_ray_tracing"
memory Logical GLSL450

global @scene = "scene" ptr<UniformConstant, acceleration_structure> set 0 binding 0 automatic
type %Payload = struct "Payload" {
    "t": f32
}
global @incoming = "incoming" ptr<IncomingRayPayloadKHR, %Payload>
type %BuiltInTriangleIntersectionAttributes = struct "BuiltInTriangleIntersectionAttributes" {
    "barycentrics": vec<f32, 2>
}
global @attributes = "attributes" ptr<HitAttributeKHR, %BuiltInTriangleIntersectionAttributes>
global @payload = "payload" ptr<RayPayloadKHR, %Payload>
global @RayTmaxKHR = "RayTmaxKHR" ptr<Input, f32> [BuiltIn RayTmaxKHR]
type %RayDesc = struct "RayDesc" {
    "Origin": vec<f32, 3>
    "TMin": f32
    "Direction": vec<f32, 3>
    "TMax": f32
}
const $.9 = %RayDesc (vec<f32, 3> (0.0, 0.0, 0.0), 0.1, vec<f32, 3> (0.0, 0.0, 1.0), 100.0)
const $.10 = %Payload (0.0)

func @generate() -> void "generate(" {
    v0: ptr<Function, %RayDesc> "ray" = Variable 7
    v1: ptr<Function, %Payload> "payload" = Variable 7
    Store v0, $.9
    Store v1, $.10
    v2: %RayDesc = Load v0
    v3: vec<f32, 3> = CompositeExtract v2, 0
    v4: f32 = CompositeExtract v2, 1
    v5: vec<f32, 3> = CompositeExtract v2, 2
    v6: f32 = CompositeExtract v2, 3
    v7: acceleration_structure = Load @scene
    v8: %Payload = Load v1
    Store @payload, v8
    TraceRayKHR v7, u32 0, u32 255, u32 0, u32 1, u32 0, v3, v4, v5, v6, @payload
    v9: %Payload = Load @payload
    Store v1, v9
    Return
}

func @generate.11() -> void "generate" {
    Call @generate
    Return
}

func @filter(v0: %BuiltInTriangleIntersectionAttributes "hit") -> void "filter(Payload, BuiltInTriangleIntersectionAttributes" {
    v1: f32 = Load @RayTmaxKHR
    v2: ptr<IncomingRayPayloadKHR, f32> = AccessChain @incoming, i32 0
    Store v2, v1
    v3: vec<f32, 2> = CompositeExtract v0, 0
    v4: f32 = CompositeExtract v3, 0
    v5: bool = FOrdGreaterThan v4, f32 0.5
    If v5, 0 {
        IgnoreIntersectionKHR
    } {
        Yield
    }
    Return
}

func @filter.13() -> void "filter" {
    v0: %BuiltInTriangleIntersectionAttributes = Load @attributes
    Call @filter, v0
    Return
}

entry RayGenerationKHR "generate" @generate.11

entry AnyHitKHR "filter" @filter.13 lists(@incoming, @attributes, @RayTmaxKHR)

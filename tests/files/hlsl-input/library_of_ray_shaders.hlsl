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

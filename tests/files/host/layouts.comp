#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 8, local_size_y_id = 2) in;
layout(constant_id = 7) const float gainFactor = 0.1;
struct Light { vec3 position; float type; vec2 cone; };
struct Odd { double wide; float narrow; };
layout(set = 1, binding = 3) uniform Camera {
    mat3 normal;
    vec3 eye;
    float near;
    float weights[2];
    layout(row_major) mat2x3 skew;
    Light lights[2];
} camera;
layout(binding = 0, scalar) buffer Tight { Odd odd; float after; vec3 points[]; };
layout(binding = 1, rgba16f) writeonly uniform image2D targets[2];
layout(push_constant) uniform Push { layout(offset = 8) bool enabled; } push;
void main() { after = camera.near * gainFactor; }
--- c
// Written by shadekiln from a shader's buffers and bindings.
#include <stddef.h>
#include <stdint.h>

#ifndef KILN_ASSERT
#ifdef __cplusplus
#define KILN_ASSERT(condition) static_assert(condition, #condition)
#else
#define KILN_ASSERT(condition) _Static_assert(condition, #condition)
#endif
#endif

#ifndef KILN_Padded16_float_f3b25892
#define KILN_Padded16_float_f3b25892
typedef struct Padded16_float {
    float value; // float
    uint8_t _pad4[12];
} Padded16_float;
KILN_ASSERT(sizeof(Padded16_float) == 16);
KILN_ASSERT(offsetof(Padded16_float, value) == 0);
#endif

#ifndef KILN_Light_c359b812
#define KILN_Light_c359b812
typedef struct Light {
    float position[3]; // vec3
    float type; // float
    float cone[2]; // vec2
    uint8_t _pad24[8];
} Light;
KILN_ASSERT(sizeof(Light) == 32);
KILN_ASSERT(offsetof(Light, position) == 0);
KILN_ASSERT(offsetof(Light, type) == 12);
KILN_ASSERT(offsetof(Light, cone) == 16);
#endif

#ifndef KILN_Camera_37a503f5
#define KILN_Camera_37a503f5
typedef struct Camera {
    float normal[3][4]; // mat3
    float eye[3]; // vec3
    float near_; // float
    struct Padded16_float weights[2]; // float[2]
    float skew[3][4]; // mat2x3
    struct Light lights[2]; // Light[2]
} Camera;
KILN_ASSERT(sizeof(Camera) == 208);
KILN_ASSERT(offsetof(Camera, normal) == 0);
KILN_ASSERT(offsetof(Camera, eye) == 48);
KILN_ASSERT(offsetof(Camera, near_) == 60);
KILN_ASSERT(offsetof(Camera, weights) == 64);
KILN_ASSERT(offsetof(Camera, skew) == 96);
KILN_ASSERT(offsetof(Camera, lights) == 144);
#endif

#ifndef KILN_Odd_94c02c44
#define KILN_Odd_94c02c44
#pragma pack(push, 1)
typedef struct Odd {
    double wide; // double
    float narrow; // float
} Odd;
#pragma pack(pop)
KILN_ASSERT(sizeof(Odd) == 12);
KILN_ASSERT(offsetof(Odd, wide) == 0);
KILN_ASSERT(offsetof(Odd, narrow) == 8);
#endif

#ifndef KILN_Tight_40c521e0
#define KILN_Tight_40c521e0
typedef struct Tight {
    struct Odd odd; // Odd
    float after; // float
} Tight;
KILN_ASSERT(sizeof(Tight) == 16);
KILN_ASSERT(offsetof(Tight, odd) == 0);
KILN_ASSERT(offsetof(Tight, after) == 12);
#endif

#ifndef KILN_Push_d3bd9487
#define KILN_Push_d3bd9487
typedef struct Push {
    uint8_t _pad0[8];
    uint32_t enabled; // uint
} Push;
KILN_ASSERT(sizeof(Push) == 12);
KILN_ASSERT(offsetof(Push, enabled) == 8);
#endif

#define CAMERA_SET 1u
#define CAMERA_BINDING 3u
#define CAMERA_SPIRV_BINDING 3u
#define TIGHT_SET 0u
#define TIGHT_BINDING 0u
#define TIGHT_SPIRV_BINDING 0u
#define TIGHT_POINTS_OFFSET 16u
#define TIGHT_POINTS_STRIDE 12u
#define TARGETS_SET 0u
#define TARGETS_BINDING 1u
#define TARGETS_SPIRV_BINDING 1u
#define GAIN_FACTOR_CONSTANT_ID 7u
--- rust prefix=Sky
// Written by shadekiln from a shader's buffers and bindings.

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, non_camel_case_types, non_snake_case)]
pub struct SkyPadded16_float {
    pub value: f32, // float
    pub _pad4: [u8; 12],
}

#[allow(dead_code)]
impl SkyPadded16_float {
    pub const ZERO: Self = Self {
        value: 0.0,
        _pad4: [0; 12],
    };
}

const _: () = {
    assert!(::core::mem::size_of::<SkyPadded16_float>() == 16);
    assert!(::core::mem::offset_of!(SkyPadded16_float, value) == 0);
};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, non_camel_case_types, non_snake_case)]
pub struct SkyLight {
    pub position: [f32; 3], // vec3
    pub type_: f32, // float
    pub cone: [f32; 2], // vec2
    pub _pad24: [u8; 8],
}

#[allow(dead_code)]
impl SkyLight {
    pub const ZERO: Self = Self {
        position: [0.0; 3],
        type_: 0.0,
        cone: [0.0; 2],
        _pad24: [0; 8],
    };
}

const _: () = {
    assert!(::core::mem::size_of::<SkyLight>() == 32);
    assert!(::core::mem::offset_of!(SkyLight, position) == 0);
    assert!(::core::mem::offset_of!(SkyLight, type_) == 12);
    assert!(::core::mem::offset_of!(SkyLight, cone) == 16);
};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, non_camel_case_types, non_snake_case)]
pub struct SkyCamera {
    pub normal: [[f32; 4]; 3], // mat3
    pub eye: [f32; 3], // vec3
    pub near: f32, // float
    pub weights: [SkyPadded16_float; 2], // float[2]
    pub skew: [[f32; 4]; 3], // mat2x3
    pub lights: [SkyLight; 2], // Light[2]
}

#[allow(dead_code)]
impl SkyCamera {
    pub const ZERO: Self = Self {
        normal: [[0.0; 4]; 3],
        eye: [0.0; 3],
        near: 0.0,
        weights: [SkyPadded16_float::ZERO; 2],
        skew: [[0.0; 4]; 3],
        lights: [SkyLight::ZERO; 2],
    };
}

const _: () = {
    assert!(::core::mem::size_of::<SkyCamera>() == 208);
    assert!(::core::mem::offset_of!(SkyCamera, normal) == 0);
    assert!(::core::mem::offset_of!(SkyCamera, eye) == 48);
    assert!(::core::mem::offset_of!(SkyCamera, near) == 60);
    assert!(::core::mem::offset_of!(SkyCamera, weights) == 64);
    assert!(::core::mem::offset_of!(SkyCamera, skew) == 96);
    assert!(::core::mem::offset_of!(SkyCamera, lights) == 144);
};

#[repr(C, packed)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, non_camel_case_types, non_snake_case)]
pub struct SkyOdd {
    pub wide: f64, // double
    pub narrow: f32, // float
}

#[allow(dead_code)]
impl SkyOdd {
    pub const ZERO: Self = Self {
        wide: 0.0,
        narrow: 0.0,
    };
}

const _: () = {
    assert!(::core::mem::size_of::<SkyOdd>() == 12);
    assert!(::core::mem::offset_of!(SkyOdd, wide) == 0);
    assert!(::core::mem::offset_of!(SkyOdd, narrow) == 8);
};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, non_camel_case_types, non_snake_case)]
pub struct SkyTight {
    pub odd: SkyOdd, // Odd
    pub after: f32, // float
}

#[allow(dead_code)]
impl SkyTight {
    pub const ZERO: Self = Self {
        odd: SkyOdd::ZERO,
        after: 0.0,
    };
}

const _: () = {
    assert!(::core::mem::size_of::<SkyTight>() == 16);
    assert!(::core::mem::offset_of!(SkyTight, odd) == 0);
    assert!(::core::mem::offset_of!(SkyTight, after) == 12);
};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, non_camel_case_types, non_snake_case)]
pub struct SkyPush {
    pub _pad0: [u8; 8],
    pub enabled: u32, // uint
}

#[allow(dead_code)]
impl SkyPush {
    pub const ZERO: Self = Self {
        _pad0: [0; 8],
        enabled: 0,
    };
}

const _: () = {
    assert!(::core::mem::size_of::<SkyPush>() == 12);
    assert!(::core::mem::offset_of!(SkyPush, enabled) == 8);
};

#[allow(dead_code)]
pub const SKY_CAMERA_SET: u32 = 1;
#[allow(dead_code)]
pub const SKY_CAMERA_BINDING: u32 = 3;
#[allow(dead_code)]
pub const SKY_CAMERA_SPIRV_BINDING: u32 = 3;
#[allow(dead_code)]
pub const SKY_TIGHT_SET: u32 = 0;
#[allow(dead_code)]
pub const SKY_TIGHT_BINDING: u32 = 0;
#[allow(dead_code)]
pub const SKY_TIGHT_SPIRV_BINDING: u32 = 0;
#[allow(dead_code)]
pub const SKY_TIGHT_POINTS_OFFSET: u32 = 16;
#[allow(dead_code)]
pub const SKY_TIGHT_POINTS_STRIDE: u32 = 12;
#[allow(dead_code)]
pub const SKY_TARGETS_SET: u32 = 0;
#[allow(dead_code)]
pub const SKY_TARGETS_BINDING: u32 = 1;
#[allow(dead_code)]
pub const SKY_TARGETS_SPIRV_BINDING: u32 = 1;
#[allow(dead_code)]
pub const SKY_GAIN_FACTOR_CONSTANT_ID: u32 = 7;
--- reflect
{
  "version": 1,
  "entry_points": [
    {
      "name": "main",
      "stage": "compute",
      "workgroup_size": [
        8,
        1,
        1
      ],
      "workgroup_size_ids": [
        null,
        2,
        null
      ],
      "inputs": [],
      "outputs": []
    }
  ],
  "resources": [
    {
      "name": "camera",
      "kind": "uniform_buffer",
      "type": "Camera",
      "set": 1,
      "binding": 3,
      "used": true,
      "size": 208,
      "members": [
        {
          "name": "normal",
          "type": "mat3",
          "offset": 0,
          "size": 48,
          "matrix_stride": 16
        },
        {
          "name": "eye",
          "type": "vec3",
          "offset": 48,
          "size": 12
        },
        {
          "name": "near",
          "type": "float",
          "offset": 60,
          "size": 4
        },
        {
          "name": "weights",
          "type": "float",
          "offset": 64,
          "size": 32,
          "array": [
            2
          ],
          "array_strides": [
            16
          ]
        },
        {
          "name": "skew",
          "type": "mat2x3",
          "offset": 96,
          "size": 48,
          "matrix_stride": 16,
          "row_major": true
        },
        {
          "name": "lights",
          "type": "Light",
          "offset": 144,
          "size": 64,
          "array": [
            2
          ],
          "array_strides": [
            32
          ],
          "members": [
            {
              "name": "position",
              "type": "vec3",
              "offset": 0,
              "size": 12
            },
            {
              "name": "type",
              "type": "float",
              "offset": 12,
              "size": 4
            },
            {
              "name": "cone",
              "type": "vec2",
              "offset": 16,
              "size": 8
            }
          ]
        }
      ],
      "slots": [
        {
          "target": "spirv",
          "kind": "binding",
          "set": 1,
          "index": 3
        },
        {
          "target": "glsl",
          "kind": "binding",
          "set": 1,
          "index": 3
        },
        {
          "target": "gl",
          "kind": "binding",
          "index": 3
        },
        {
          "target": "essl",
          "kind": "binding",
          "index": 3
        },
        {
          "target": "hlsl",
          "kind": "b",
          "set": 1,
          "index": 3
        },
        {
          "target": "msl",
          "kind": "buffer",
          "index": 3
        },
        {
          "target": "wgsl",
          "kind": "binding",
          "set": 1,
          "index": 3
        }
      ]
    },
    {
      "name": "Tight",
      "kind": "storage_buffer",
      "type": "Tight",
      "set": 0,
      "binding": 0,
      "used": true,
      "size": 16,
      "members": [
        {
          "name": "odd",
          "type": "Odd",
          "offset": 0,
          "size": 12,
          "members": [
            {
              "name": "wide",
              "type": "double",
              "offset": 0,
              "size": 8
            },
            {
              "name": "narrow",
              "type": "float",
              "offset": 8,
              "size": 4
            }
          ]
        },
        {
          "name": "after",
          "type": "float",
          "offset": 12,
          "size": 4
        },
        {
          "name": "points",
          "type": "vec3",
          "offset": 16,
          "size": 0,
          "array": [
            0
          ],
          "array_strides": [
            12
          ]
        }
      ],
      "slots": [
        {
          "target": "spirv",
          "kind": "binding",
          "set": 0,
          "index": 0
        },
        {
          "target": "glsl",
          "kind": "binding",
          "set": 0,
          "index": 0
        },
        {
          "target": "gl",
          "kind": "binding",
          "index": 0
        },
        {
          "target": "essl",
          "kind": "binding",
          "index": 0
        },
        {
          "target": "hlsl",
          "kind": "u",
          "set": 0,
          "index": 0
        },
        {
          "target": "msl",
          "kind": "buffer",
          "index": 0
        },
        {
          "target": "wgsl",
          "kind": "binding",
          "set": 0,
          "index": 0
        }
      ]
    },
    {
      "name": "targets",
      "kind": "storage_image",
      "type": "image2D",
      "array": [
        2
      ],
      "set": 0,
      "binding": 1,
      "used": false,
      "writeonly": true,
      "format": "rgba16f",
      "slots": [
        {
          "target": "spirv",
          "kind": "binding",
          "set": 0,
          "index": 1
        },
        {
          "target": "glsl",
          "kind": "binding",
          "set": 0,
          "index": 1
        },
        {
          "target": "gl",
          "kind": "binding",
          "index": 1
        },
        {
          "target": "essl",
          "kind": "binding",
          "index": 1
        },
        {
          "target": "hlsl",
          "kind": "u",
          "set": 0,
          "index": 1
        },
        {
          "target": "wgsl",
          "kind": "binding",
          "set": 0,
          "index": 1
        },
        {
          "target": "wgsl",
          "kind": "binding",
          "set": 0,
          "index": 512
        }
      ]
    }
  ],
  "push_constants": [
    {
      "name": "push",
      "kind": "push_constant",
      "type": "Push",
      "used": false,
      "size": 12,
      "members": [
        {
          "name": "enabled",
          "type": "uint",
          "offset": 8,
          "size": 4
        }
      ],
      "slots": [
        {
          "target": "hlsl",
          "kind": "b",
          "set": 0,
          "index": 0
        },
        {
          "target": "wgsl",
          "kind": "binding",
          "set": 0,
          "index": 255
        }
      ]
    }
  ],
  "specialization_constants": [
    {
      "name": "gainFactor",
      "id": 7,
      "type": "float",
      "default": "0.1"
    },
    {
      "name": "",
      "id": 2,
      "type": "uint",
      "default": "1"
    }
  ]
}

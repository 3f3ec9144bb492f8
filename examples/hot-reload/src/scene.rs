//! The camera and the lights, put where reflection says that the shaders want them.

use shadekiln::reflect::{Member, Reflection};

use crate::Result;

/// A direction, an intensity and a colour.
const LIGHTS: [([f32; 3], f32, [f32; 3]); 2] =
    [([-0.48, 0.6, 0.64], 2.6, [1.0, 0.95, 0.85]), ([0.8, -0.36, -0.48], 2.0, [0.35, 0.55, 1.0])];

/// Looks down Z from 3 units away, with Vulkan's Y and depth. Column by column.
const VIEW_PROJECTION: [[f32; 4]; 4] =
    [[2.4, 0.0, 0.0, 0.0], [0.0, -2.4, 0.0, 0.0], [0.0, 0.0, -1.0, -1.0], [0.0, 0.0, 2.9, 3.0]];

pub struct Uniforms {
    pub binding: u32,
    pub bytes: Vec<u8>,
}

impl Uniforms {
    fn set(&mut self, base: u32, members: &[Member], name: &str, values: &[f32]) {
        let Some(member) = members.iter().find(|member| member.name == name) else { return };
        let place = &mut self.bytes[(base + member.offset) as usize..][..member.size as usize];
        let bytes = values.iter().flat_map(|value| value.to_ne_bytes());
        place.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
    }
}

pub fn uniforms(reflection: &Reflection) -> Result<Uniforms> {
    let [scene] = &reflection.resources[..] else {
        return Err("this example binds one resource, the `Scene` block".into());
    };
    let bytes = vec![0; scene.size.unwrap_or(0) as usize];
    let mut uniforms = Uniforms { binding: scene.binding.unwrap_or(0), bytes };
    uniforms.set(0, &scene.members, "view_projection", VIEW_PROJECTION.as_flattened());
    uniforms.set(0, &scene.members, "eye", &[0.0, 0.0, 3.0]);
    uniforms.set(0, &scene.members, "exposure", &[0.8]);
    for lights in scene.members.iter().filter(|it| it.name == "lights" && it.array.len() == 1) {
        for (index, (direction, intensity, color)) in (0..lights.array[0]).zip(LIGHTS) {
            let base = lights.offset + index * lights.array_strides[0];
            uniforms.set(base, &lights.members, "direction", &direction);
            uniforms.set(base, &lights.members, "intensity", &[intensity]);
            uniforms.set(base, &lights.members, "color", &color);
        }
    }
    Ok(uniforms)
}

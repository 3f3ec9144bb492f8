//! Where a shader runs: its pipeline stage and its SPIR-V environment.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use spirv::ExecutionModel;

macro_rules! stages {
    ($($stage:ident $name:literal $extension:literal $model:ident $(| $alias:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Stage { $($stage),* }

        impl Stage {
            pub const ALL: &[Stage] = &[$(Stage::$stage),*];

            pub fn name(self) -> &'static str {
                match self { $(Stage::$stage => $name),* }
            }

            /// The file extension that GLSL sources of this stage have.
            pub fn extension(self) -> &'static str {
                match self { $(Stage::$stage => $extension),* }
            }

            pub fn model(self) -> ExecutionModel {
                match self { $(Stage::$stage => ExecutionModel::$model),* }
            }

            pub fn of_model(model: ExecutionModel) -> Stage {
                match model {
                    $(ExecutionModel::$model $(| ExecutionModel::$alias)? => Stage::$stage),*
                }
            }
        }
    };
}

stages! {
    Vertex "vertex" "vert" Vertex;
    TessControl "tess_control" "tesc" TessellationControl;
    TessEval "tess_eval" "tese" TessellationEvaluation;
    Geometry "geometry" "geom" Geometry;
    Task "task" "task" TaskEXT | TaskNV;
    Mesh "mesh" "mesh" MeshEXT | MeshNV;
    Fragment "fragment" "frag" Fragment;
    Compute "compute" "comp" GLCompute | Kernel;
    RayGen "ray_gen" "rgen" RayGenerationKHR;
    RayIntersection "ray_intersection" "rint" IntersectionKHR;
    RayAnyHit "ray_any_hit" "rahit" AnyHitKHR;
    RayClosestHit "ray_closest_hit" "rchit" ClosestHitKHR;
    RayMiss "ray_miss" "rmiss" MissKHR;
    RayCallable "ray_callable" "rcall" CallableKHR;
}

impl Stage {
    /// Accepts the stage's name or its file extension, in either case.
    pub fn named(text: &str) -> Option<Stage> {
        let is = |spelling: &str| spelling.eq_ignore_ascii_case(text);
        Stage::ALL.iter().copied().find(|stage| is(stage.name()) || is(stage.extension()))
    }

    pub fn is_ray(self) -> bool {
        self >= Stage::RayGen
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// SPIR-V 1.x, by its minor number.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct SpirvVersion(pub u8);

impl SpirvVersion {
    pub const LATEST: SpirvVersion = SpirvVersion(6);

    /// The version word of a module's header.
    pub fn word(self) -> u32 {
        1 << 16 | u32::from(self.0) << 8
    }
}

impl fmt::Display for SpirvVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

/// Governs reading GLSL and writing SPIR-V. Each variant holds the minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Env {
    Vulkan(u8),
    Spirv(u8),
}

impl Env {
    /// The newest SPIR-V that the environment takes.
    pub fn spirv(self) -> SpirvVersion {
        SpirvVersion(match self {
            Env::Vulkan(0) => 0,
            Env::Vulkan(1) => 3,
            Env::Vulkan(2) => 5,
            Env::Vulkan(_) => 6,
            Env::Spirv(minor) => minor,
        })
    }

    /// The minor number of the oldest Vulkan that takes this environment's SPIR-V.
    pub fn vulkan(self) -> u8 {
        match self {
            Env::Vulkan(minor) => minor,
            Env::Spirv(0) => 0,
            Env::Spirv(1..=3) => 1,
            Env::Spirv(4 | 5) => 2,
            Env::Spirv(_) => 3,
        }
    }
}

impl FromStr for Env {
    type Err = String;

    fn from_str(text: &str) -> Result<Env, String> {
        let mut all = (0..=4).map(Env::Vulkan).chain((0..=6).map(Env::Spirv));
        all.find(|env| env.to_string() == text).ok_or_else(|| {
            format!("`{text}` is none of vulkan1.0 to vulkan1.4 and spv1.0 to spv1.6")
        })
    }
}

impl fmt::Display for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Env::Vulkan(minor) => write!(f, "vulkan1.{minor}"),
            Env::Spirv(minor) => write!(f, "spv1.{minor}"),
        }
    }
}

//! A module that is not valid gets an error that names the rule and the instruction.

use shadekiln_backends::Target;

use crate::assembled;

const VALID: &str = r#"OpCapability Shader
%std = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %coord
OpExecutionMode %main OriginUpperLeft
OpName %data "data"
OpDecorate %coord BuiltIn FragCoord
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 1 Offset 16
%void = OpTypeVoid %float = OpTypeFloat 32 %uint = OpTypeInt 32 0 %vec4 = OpTypeVector %float 4
%Data = OpTypeStruct %vec4 %float
%in_ptr = OpTypePointer Input %vec4 %data_ptr = OpTypePointer Uniform %Data %float_ptr = OpTypePointer Uniform %float
%one = OpConstant %uint 1 %two = OpConstant %uint 2 %many = OpConstant %uint 14 %int = OpTypeInt 32 1
%coord = OpVariable %in_ptr Input %data = OpVariable %data_ptr Uniform
%type = OpTypeFunction %void
%main = OpFunction %void None %type %entry = OpLabel
%at = OpLoad %vec4 %coord
%x = OpCompositeExtract %float %at 3
%member = OpAccessChain %float_ptr %data %one
%y = OpLoad %float %member
%sum = OpFAdd %float %x %y
%slope = OpDPdx %float %sum
OpReturn
OpFunctionEnd"#;

fn error(source: &str) -> Option<String> {
    let written = assembled(source).and_then(|program| program.structured()?.write(Target::Spirv));
    written.err().map(|error| error.message.clone())
}

#[test]
fn each_broken_rule_is_named() {
    assert_eq!(error(VALID), None);
    for (old, new, expected) in [
        ("%x %y", "%x %at", "`FAdd` needs the type of its result as operand 2, not `vec<f32, 4>`"),
        ("%x %y", "%x %slope", "`FAdd` uses v"),
        ("%at 3", "%at 4", "`CompositeExtract` has an index that selects nothing"),
        ("%data %one", "%data %two", "`AccessChain` has an index that selects nothing"),
        ("OpReturn\n", "", "`OpFunctionEnd` comes before the block above it has ended"),
        ("OpReturn\n", "OpReturnValue %x\n", "`Return` must pass what the function returns"),
        (
            "OpReturn\n",
            "OpStore %coord %at OpReturn\n",
            "`Store` writes through a pointer to read-only memory",
        ),
        ("OpReturn\n", "OpStore %member %x OpReturn\n", "writes to the uniform `data`"),
        (
            "OpReturn\n",
            "OpBranch %entry\n",
            "`Branch` must go to a block of its function other than the first",
        ),
        ("OpDPdx", "OpDPdxFine", "`OpDPdxFine` needs the capability `DerivativeControl`"),
        ("Float 32", "Float 64", "`OpTypeFloat` needs the capability `Float64`"),
        ("Shader\n", "Shader OpCapability RayQueryKHR\n", "needs the extension SPV_KHR_ray_query"),
        (
            "GLSL450\n",
            "GLSL450 OpCapability RayQueryKHR\n",
            "needs the extension SPV_KHR_ray_query",
        ),
        ("std.450", "std.451", "names the unknown set"),
        (
            "Fragment %main \"main\" %coord\nOpExecutionMode %main OriginUpperLeft",
            "Vertex %main \"main\" %coord",
            "uses `DPdx`, which the vertex stage does not have",
        ),
        ("OriginUpperLeft", "DepthReplacing", "needs exactly one of the execution modes"),
        ("FragCoord", "FrontFacing", "is the built-in `FrontFacing`, which must be made of `bool`"),
        ("%Data Block", "%vec4 Block", "applies `Block` to something that cannot have it"),
        ("Offset 16", "Offset 12", "has the member 1, which overlaps the member before it"),
        ("Offset 16", "Offset 18", "has the member 1, which is not aligned"),
        ("Offset 16", "RelaxedPrecision", "has the member 1, which has no `Offset`"),
        ("OpReturn\n", "OpName %x \"x\" OpReturn\n", "`OpName` cannot stand inside a function"),
        ("OpReturn\n", "%c = OpConstant %uint 3 OpReturn\n", "`OpConstant` cannot stand inside"),
        ("OpReturn\n", "%c = OpExtInst %float %std 900 %x OpReturn\n", "does not exist"),
        ("OpReturn\n", "OpMemoryBarrier %many %two OpReturn\n", "has a scope that does not exist"),
        ("OpReturn\n", "OpMemoryBarrier %one %many OpReturn\n", "has more than one order"),
        (
            "OpReturn\n",
            "%c = OpConvertFToU %int %x OpReturn\n",
            "do not fit each other or its result",
        ),
        ("%vec4 %coord", "%vec4 %coord Aligned 12", "needs a power of two as its alignment"),
        (
            "Fragment",
            "GLCompute",
            "has the mode `OriginUpperLeft`, which is not for the compute stage",
        ),
        ("FragCoord", "ViewIndex", "needs the capability `MultiView`"),
        ("FragCoord", "WorkgroupSize", "is `WorkgroupSize`, which must be a constant"),
        ("%Data Block", "%Data Block OpDecorate %data Component 1", "is no input or output"),
        ("%Data =", "%i = OpTypeImage %float 1D 0 0 0 1 Unknown %Data =", "capability `Sampled1D`"),
        (
            "Shader\n",
            "Shader OpCapability Kernel\n",
            "cannot be signed under the capability `Kernel`",
        ),
        ("%Data Block", "%Data Block OpDecorate %coord NonWritable", "cannot be `NonWritable`"),
        ("%Data Block", "%Data Block OpDecorate %data FPRoundingMode RTE", "cannot have it"),
        ("1 Offset 16", "0 Offset 16", "gives `Offset` a second value"),
    ] {
        let message = error(&VALID.replacen(old, new, 1)).unwrap_or_default();
        assert!(message.contains(expected), "{new}: {message}");
    }
}

#[test]
fn a_mode_that_comes_twice_is_written_once() {
    let mode = "OpExecutionMode %main OriginUpperLeft\n";
    let written = |source: &str| crate::to_spirv(&assembled(source).unwrap().structured().unwrap());
    assert_eq!(written(&VALID.replace(mode, &mode.repeat(2))), written(VALID));
}

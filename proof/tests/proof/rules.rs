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
%one = OpConstant %uint 1 %two = OpConstant %uint 2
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
        ("std.450", "std.451", "names the unknown set"),
        ("Fragment", "Vertex", "uses `DPdx`, which the vertex stage does not have"),
        ("OriginUpperLeft", "DepthReplacing", "needs exactly one of the execution modes"),
        ("FragCoord", "FrontFacing", "is the built-in `FrontFacing`, which must be made of `bool`"),
        ("%Data Block", "%vec4 Block", "applies `Block` to something that cannot have it"),
        ("Offset 16", "Offset 12", "has the member 1, which overlaps the member before it"),
        ("Offset 16", "Offset 18", "has the member 1, which is not aligned"),
        ("Offset 16", "RelaxedPrecision", "has the member 1, which has no `Offset`"),
        ("1 Offset 16", "0 Offset 16", "gives `Offset` a second value"),
    ] {
        let message = error(&VALID.replacen(old, new, 1)).unwrap_or_default();
        assert!(message.contains(expected), "{new}: {message}");
    }
}

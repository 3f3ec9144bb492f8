#version 450
void main() {}
--- spirv
error[wrong-file]: cannot tell which stage `unknown_stage.glsl` is for
  help: put the stage in its name, as in `sky.frag.glsl`, or set `--stage` or `stage`
--- spirv --stage=fragmnet
error[config]: there is no stage `fragmnet`
  help: did you mean `fragment`?
--- hlsl --stage=comp version=7.0
error[config]: `hlsl` has no version `7.0`
  help: expected one of: 5.0, 5.1, 6.0, 6.1, 6.2, 6.3, 6.4, 6.5, 6.6, 6.7, 6.8

#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) flat in int mode;
void main() {
    if (mode == 1) demote;
}
--- msl version=2.1
error[unsupported]: MSL 2.1 cannot express demotion
   ╭─[refusals.frag:5:20]
 4 │ void main() {
 5 │     if (mode == 1) demote;
   ·                    ──────
 6 │ }
   ╰────
  help: MSL 2.3 can: raise the target's `version`, or leave it out

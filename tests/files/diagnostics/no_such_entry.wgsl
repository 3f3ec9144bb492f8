@compute @workgroup_size(1) fn first() {}
@compute @workgroup_size(1) fn second() {}
--- spirv --entry=third
error[unresolved]: `no_such_entry.wgsl` has no entry point `third`
  help: it has: `first` (compute), `second` (compute)

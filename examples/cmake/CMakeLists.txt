# Two ways to build shaders from CMake: a whole workspace as one step, or one step for each output.
cmake_minimum_required(VERSION 3.21)
project(shaders NONE)

find_program(KILN kiln REQUIRED)
get_filename_component(ROOT ../.. ABSOLUTE)

# kiln decides for itself what is out of date, and touches no output that stays the same.
add_custom_target(workspace ALL
  COMMAND "${KILN}" build --quiet -C "${ROOT}"
          --out "${CMAKE_CURRENT_BINARY_DIR}/workspace"
          --cache-dir "${CMAKE_CURRENT_BINARY_DIR}/cache"
  BYPRODUCTS workspace/manifest.json
  VERBATIM)

function(kiln_compile output source target)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${output}")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${KILN}" compile "${source}" --target ${target} ${ARGN}
            -o "${output}" --depfile "${output}.d"
    DEPENDS "${source}" "${KILN}"
    DEPFILE "${output}.d"
    VERBATIM)
endfunction()

kiln_compile(histogram.spv "${ROOT}/shaders/histogram.comp" spirv -I "${ROOT}/shaders/include")
add_custom_target(single ALL DEPENDS histogram.spv)

# tracedrop.wasm stands alone, without Emscripten's JavaScript: wasm/api/module.ts supplies its few
# imports, and so runs unchanged in Node.js, in a worker and in a page opened from disk.
set(exported
  malloc free td_version td_identify td_destroy td_begin td_wanted td_feed td_finish td_error
  td_warnings td_unwind_with td_compare td_compare_add td_wasm_create td_wasm_query
  td_wasm_gzip_open td_wasm_gzip)
list(TRANSFORM exported PREPEND _)
list(JOIN exported , exported)

td_add_program(module wasm/exports.c)
set_target_properties(module PROPERTIES OUTPUT_NAME tracedrop SUFFIX .wasm)
target_link_options(module PRIVATE
  --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -sEXPORTED_FUNCTIONS=${exported}
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=2MB
  # conda-forge's Binaryen is not the release that Emscripten expects, but has all that it uses.
  -Wno-version-check)

if(NOT TD_QUICK)
  include(cmake/cold_code.cmake)
endif()

foreach(library ZLIB NANOPB ZSTD JSMN)
  if(NOT IS_DIRECTORY "${TD_${library}_DIR}")
    message(FATAL_ERROR "TD_${library}_DIR names no folder. `npm run build:native` fetches and sets it.")
  endif()
endforeach()

function(td_third_party name folder)
  list(TRANSFORM ARGN PREPEND "${folder}/")
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC "${folder}")
  target_compile_options(${name} PRIVATE -w)
endfunction()

td_third_party(zlib "${TD_ZLIB_DIR}"
  adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
target_compile_definitions(zlib PUBLIC ZLIB_CONST)

td_third_party(nanopb "${TD_NANOPB_DIR}" pb_common.c pb_decode.c pb_encode.c)

td_third_party(zstd "${TD_ZSTD_DIR}/lib"
  common/debug.c common/entropy_common.c common/error_private.c common/fse_decompress.c
  common/xxhash.c common/zstd_common.c decompress/huf_decompress.c decompress/zstd_ddict.c
  decompress/zstd_decompress.c decompress/zstd_decompress_block.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_LEGACY_SUPPORT=0 ZSTD_TRACE=0)

add_library(jsmn INTERFACE)
target_include_directories(jsmn SYSTEM INTERFACE "${TD_JSMN_DIR}")

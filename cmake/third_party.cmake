# The libraries that wasm/toolchain/sources.mjs fetches. Each one's folder is TD_<NAME>_DIR.
set(td_libraries zlib nanopb zstd yajl pcre2 xz expat)
foreach(library IN LISTS td_libraries)
  string(TOUPPER ${library} upper)
  if(NOT IS_DIRECTORY "${TD_${upper}_DIR}")
    message(FATAL_ERROR "TD_${upper}_DIR names no folder. `npm run build:native` fetches and sets it.")
  endif()
endforeach()

# Holds the files that the libraries' own builds would copy or rename.
set(staged "${PROJECT_BINARY_DIR}/third_party")

function(td_third_party name folder)
  list(TRANSFORM ARGN PREPEND "${folder}/")
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC "${folder}")
  target_compile_options(${name} PRIVATE -w)
endfunction()

td_third_party(zlib "${TD_ZLIB_DIR}"
  adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
target_compile_definitions(zlib PUBLIC ZLIB_CONST)
# Without its hash chains zlib takes a quarter less time, and a profile grows by 2%.
target_compile_definitions(zlib PRIVATE FASTEST)
if(EMSCRIPTEN)
  # WebAssembly has 64-bit words for the CRC, which zlib cannot tell from its 32-bit pointers.
  target_compile_definitions(zlib PRIVATE Z_TESTW=8)
endif()

td_third_party(nanopb "${TD_NANOPB_DIR}" pb_common.c pb_decode.c pb_encode.c)

td_third_party(zstd "${TD_ZSTD_DIR}/lib"
  common/debug.c common/entropy_common.c common/error_private.c common/fse_decompress.c
  common/xxhash.c common/zstd_common.c decompress/huf_decompress.c decompress/zstd_ddict.c
  decompress/zstd_decompress.c decompress/zstd_decompress_block.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_LEGACY_SUPPORT=0 ZSTD_TRACE=0)

td_third_party(yajl "${TD_YAJL_DIR}/src"
  yajl.c yajl_alloc.c yajl_buf.c yajl_encode.c yajl_lex.c yajl_parser.c)
file(COPY "${TD_YAJL_DIR}/src/api/" DESTINATION "${staged}/yajl/yajl")
target_include_directories(yajl SYSTEM PUBLIC "${staged}/yajl")
if(EMSCRIPTEN)
  target_compile_options(yajl PRIVATE -include "${CMAKE_CURRENT_LIST_DIR}/yajl_inline.h")
endif()

set(pcre2_sources
  auto_possess chkdint compile compile_class context error extuni find_bracket match match_data
  newline ord2utf script_run string_utils study tables ucd valid_utf xclass)
list(TRANSFORM pcre2_sources REPLACE "(.+)" "pcre2_\\1.c")
td_third_party(pcre2 "${TD_PCRE2_DIR}/src" ${pcre2_sources})
foreach(file config.h.generic pcre2.h.generic pcre2_chartables.c.dist)
  cmake_path(GET file STEM LAST_ONLY name)
  configure_file("${TD_PCRE2_DIR}/src/${file}" "${staged}/pcre2/${name}" COPYONLY)
endforeach()
target_sources(pcre2 PRIVATE "${staged}/pcre2/pcre2_chartables.c")
target_include_directories(pcre2 SYSTEM PUBLIC "${staged}/pcre2")
target_compile_definitions(pcre2
  PUBLIC PCRE2_CODE_UNIT_WIDTH=8 PCRE2_STATIC PRIVATE HAVE_CONFIG_H HAVE_MEMMOVE SUPPORT_UNICODE)

td_third_party(expat "${TD_EXPAT_DIR}/expat/lib" xmlparse.c xmlrole.c xmltok.c)
target_include_directories(expat PRIVATE "${CMAKE_CURRENT_LIST_DIR}")
# Offsets past 2 GiB do not fit in WebAssembly's long.
target_compile_definitions(expat PUBLIC XML_LARGE_SIZE XML_STATIC)

# A few huge functions in PCRE2 and zstd would take much of the build's time.
if(NOT EMSCRIPTEN AND TD_SANITIZE AND NOT TD_FUZZ)
  # The sanitizers still check both. zstd would inline its decoder many times, and again for BMI2.
  target_compile_options(pcre2 PRIVATE -O0)
  target_compile_definitions(zstd PRIVATE ZSTD_NO_INLINE DYNAMIC_BMI2=0)
endif()

# Only liblzma's decoder of one stream, which is under 0BSD, and none of the project's build scripts.
set(lzma "${TD_XZ_DIR}/src/liblzma")
td_third_party(xz "${lzma}"
  check/check.c check/crc32_small.c check/crc64_small.c check/sha256.c common/block_decoder.c
  common/block_header_decoder.c common/block_util.c common/common.c common/filter_common.c
  common/filter_decoder.c common/filter_flags_decoder.c common/index_hash.c
  common/stream_decoder.c common/stream_flags_common.c common/stream_flags_decoder.c
  common/vli_decoder.c common/vli_size.c lz/lz_decoder.c lzma/lzma2_decoder.c lzma/lzma_decoder.c)
target_include_directories(xz SYSTEM PUBLIC "${lzma}/api")
foreach(folder ../common check common delta lz lzma rangecoder simple)
  target_include_directories(xz PRIVATE "${lzma}/${folder}")
endforeach()
target_compile_definitions(xz PRIVATE
  HAVE_CHECK_CRC32 HAVE_CHECK_CRC64 HAVE_CHECK_SHA256 HAVE_DECODERS HAVE_DECODER_LZMA1
  HAVE_DECODER_LZMA2 HAVE_FUNC_ATTRIBUTE_CONSTRUCTOR HAVE_INTTYPES_H HAVE_SMALL HAVE_STDBOOL_H
  HAVE_STDINT_H HAVE_VISIBILITY=0)

if(TD_SANITIZE)
  install(CODE [[message(FATAL_ERROR "This build has sanitizers. Use `npm run install:c`.")]])
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Shared, since that is the portable way to hide all but td_*, our copies of zlib and zstd included.
add_library(shared SHARED $<TARGET_OBJECTS:tracedrop>)
target_link_libraries(shared PRIVATE tracedrop)
target_include_directories(shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
string(REGEX MATCH "^[0-9]+" major "${version}")
set_target_properties(shared PROPERTIES
  OUTPUT_NAME tracedrop EXPORT_NAME tracedrop VERSION ${version} SOVERSION ${major}
  LINKER_LANGUAGE CXX)
if(APPLE)
  target_link_options(shared PRIVATE "LINKER:-exported_symbol,_td_*")
else()
  file(WRITE "${PROJECT_BINARY_DIR}/exports.map" "{ global: td_*; local: *; };\n")
  target_link_options(shared PRIVATE
    "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map" LINKER:--no-undefined)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tracedrop)
write_basic_package_version_file(tracedrop-config-version.cmake
  VERSION ${version} COMPATIBILITY SameMajorVersion)
install(TARGETS shared EXPORT package)
install(EXPORT package
  NAMESPACE tracedrop:: FILE tracedrop-config.cmake DESTINATION ${package_folder})
install(FILES "${PROJECT_BINARY_DIR}/tracedrop-config-version.cmake" DESTINATION ${package_folder})
install(FILES core/include/tracedrop.h TYPE INCLUDE)
install(FILES LICENSE "${PROJECT_BINARY_DIR}/notices.txt" TYPE DOC)

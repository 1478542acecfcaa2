# proto/NAME.proto, with NAME.options if there is one, becomes NAME.pb.c and NAME.pb.h.
set(TD_PYTHON python3 CACHE STRING "A Python that has the protobuf module")
set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
file(GLOB proto_files CONFIGURE_DEPENDS proto/*.proto)
file(GLOB option_files CONFIGURE_DEPENDS proto/*.options)

set(generated_files)
foreach(proto IN LISTS proto_files)
  cmake_path(GET proto STEM name)
  set(outputs "${generated}/${name}.pb.c" "${generated}/${name}.pb.h")
  add_custom_command(
    OUTPUT ${outputs}
    # The two settings keep the generator from writing into its sources, which clones share.
    COMMAND "${CMAKE_COMMAND}" -E env NANOPB_PB2_TEMP_DIR=${generated} PYTHONDONTWRITEBYTECODE=1
      "${TD_PYTHON}" "${TD_NANOPB_DIR}/generator/nanopb_generator.py"
      --quiet --output-dir "${generated}" ${name}.proto
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/proto"
    DEPENDS ${proto_files} ${option_files}
    VERBATIM)
  list(APPEND generated_files ${outputs})
endforeach()

add_custom_target(generated_headers DEPENDS ${generated_files})
add_library(protos STATIC ${generated_files})
add_dependencies(protos generated_headers)
target_include_directories(protos SYSTEM PUBLIC "${generated}")
target_link_libraries(protos PUBLIC nanopb)

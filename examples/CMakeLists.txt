# Builds against an installed tracedrop: see docs/api.md.
cmake_minimum_required(VERSION 3.22)
project(convert LANGUAGES C)

find_package(tracedrop 0.1 REQUIRED)

add_executable(convert convert.c)
target_link_libraries(convert PRIVATE tracedrop::tracedrop)

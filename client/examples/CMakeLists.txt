cmake_minimum_required(VERSION 3.13)
project(lookup C)

find_package(paramd 0.2 REQUIRED)

add_executable(lookup lookup.c)
target_link_libraries(lookup PRIVATE paramd::paramd)

add_executable(lookup_static lookup.c)
target_link_libraries(lookup_static PRIVATE paramd::paramd_static)

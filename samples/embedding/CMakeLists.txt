# Builds two hosts of vectors.mi against an installed gpuc:
#
#     cmake -B build && cmake --build build
#     build/call_functions && build/load_folder build/kernels
cmake_minimum_required(VERSION 3.20)
project(embedding C)

find_package(gpuc 0.1 REQUIRED)

# The library becomes C, and part of the program.
add_executable(call_functions call_functions.c)
gpuc_target_source(call_functions vectors.mi)

# Its kernels become a folder, which the program loads.
add_executable(load_folder load_folder.c)
target_link_libraries(load_folder PRIVATE gpuc::gpuc)
gpuc_target_source(load_folder vectors.mi FORMAT spirv OUTPUT_DIRECTORY kernels)

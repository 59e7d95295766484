cmake_minimum_required(VERSION 3.21)
project(tinyops C)

find_package(opmatrix REQUIRED)
opmatrix_generate(tinyops_support LANGUAGE c MATRIX support_matrix.yaml HEADER support.h)

add_library(tinyops SHARED src/tinyops.c)
target_include_directories(tinyops PUBLIC include)
target_link_libraries(tinyops PRIVATE tinyops_support)
target_compile_options(tinyops PRIVATE -Wall -Wextra -pedantic -Werror)

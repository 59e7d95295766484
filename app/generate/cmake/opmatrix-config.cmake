# What find_package(opmatrix) gives. docs/generate.md describes it.
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "opmatrix needs CMake 3.21 or later, which reads a depfile with any generator.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# It runs on the host, also where the build is for a microcontroller. The hint is for a copy in PREFIX/share/cmake.
find_program(OPMATRIX_EXECUTABLE opmatrix HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" NO_CMAKE_FIND_ROOT_PATH REQUIRED)

# Defines the interface library NAME, whose header is written again when the matrix or a file that it includes changes.
function(opmatrix_generate name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "MESSAGES" "LANGUAGE;MATRIX;HEADER;TARGET;NAMESPACE" "OPS")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_MATRIX OR NOT arg_HEADER
     OR NOT arg_LANGUAGE MATCHES "^(c|cpp)$")
    message(FATAL_ERROR "Expected opmatrix_generate(NAME LANGUAGE c|cpp MATRIX FILE HEADER FILE "
                        "[TARGET NAME] [OPS NAME...] [NAMESPACE NAME] [MESSAGES])")
  endif()
  get_filename_component(matrix "${arg_MATRIX}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}_include")
  get_filename_component(header "${arg_HEADER}" ABSOLUTE BASE_DIR "${folder}")
  if(IS_ABSOLUTE "${arg_HEADER}")
    get_filename_component(folder "${header}" DIRECTORY)
  endif()
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${name}.d")

  set(options "")
  if(DEFINED arg_TARGET)
    list(APPEND options --target "${arg_TARGET}")
  endif()
  if(DEFINED arg_NAMESPACE)
    list(APPEND options --namespace "${arg_NAMESPACE}")
  endif()
  if(DEFINED arg_OPS)
    list(APPEND options --op ${arg_OPS})
  endif()
  if(arg_MESSAGES)
    list(APPEND options --messages)
  endif()

  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${OPMATRIX_EXECUTABLE}" generate ${arg_LANGUAGE} --matrix "${matrix}" -o "${header}" --depfile "${depfile}"
            ${options}
    # A header that is current is left alone, and Make would then run this on every build.
    COMMAND "${CMAKE_COMMAND}" -E touch "${header}"
    DEPENDS "${matrix}" "${OPMATRIX_EXECUTABLE}"
    DEPFILE "${depfile}"
    VERBATIM)
  add_custom_target(${name}_header DEPENDS "${header}")
  add_library(${name} INTERFACE)
  add_dependencies(${name} ${name}_header)
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_compile_features(${name} INTERFACE $<IF:$<STREQUAL:${arg_LANGUAGE},c>,c_std_99,cxx_std_14>)
endfunction()

cmake_policy(POP)

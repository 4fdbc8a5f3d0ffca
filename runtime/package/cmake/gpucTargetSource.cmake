# gpuc_target_source(<target> <file.mi> [FORMAT <format>] [OUTPUT_DIRECTORY <dir>] [STATIC]
#                    [DEFINES <name>=<value>...] [INCLUDE_DIRECTORIES <dir>...] [OPTIONS <word>...])

# The stem of the C files for a source, which is not the source's own if C would trip over that.
# The compiler is asked, with an empty file of the same name.
function(_gpuc_c_name source result)
  cmake_path(GET source FILENAME name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/gpuc-names")
  file(WRITE "${folder}/${name}" "")
  get_target_property(compiler gpuc::compiler IMPORTED_LOCATION)
  execute_process(COMMAND "${compiler}" emit "./${name}" --to c -o c --depfile rule
                  WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
  file(READ "${folder}/rule" rule)
  file(REMOVE_RECURSE "${folder}")
  string(REGEX REPLACE "^c/([^.]+).*" "\\1" stem "${rule}")
  set(${result} "${stem}" PARENT_SCOPE)
endfunction()

# By properties, since target_link_libraries would force one of its two signatures on the caller.
# The header includes gpuc.h, so whoever uses the target needs libgpuc too.
function(_gpuc_use_c target folder stem library)
  set_source_files_properties("${folder}/${stem}.c" TARGET_DIRECTORY ${target} PROPERTIES
    COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU,Clang,AppleClang>:-fno-fast-math>"
    SKIP_PRECOMPILE_HEADERS ON
    SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_features(${target} PRIVATE c_std_11)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
endfunction()

# `command` and `outputs` are lists. The first output is the one that the depfile names.
function(_gpuc_add_rule target command source outputs comment)
  string(MD5 digest "${outputs}")
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/gpuc-${digest}.d")
  list(GET command 0 compiler)
  add_custom_command(OUTPUT ${outputs}
    COMMAND ${command} --depfile "${depfile}" "${source}"
    DEPENDS "${source}" "${compiler}"
    DEPFILE "${depfile}"
    COMMENT "${comment}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${outputs})

  # A rule belongs to the folder that made it, so a target of another folder needs a go-between.
  get_target_property(home ${target} BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    add_custom_target(${target}_gpuc_${digest} DEPENDS ${outputs})
    add_dependencies(${target} ${target}_gpuc_${digest})
    set_source_files_properties(${outputs} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  endif()
endfunction()

function(_gpuc_claim output source)
  get_property(rival GLOBAL PROPERTY "_gpuc_source_of_${output}")
  if(rival)
    message(FATAL_ERROR "gpuc_target_source: ${source} would overwrite the output of ${rival}: "
                        "give it another name or an OUTPUT_DIRECTORY of its own")
  endif()
  set_property(GLOBAL PROPERTY "_gpuc_source_of_${output}" "${source}")
endfunction()

function(gpuc_target_source target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg
    "STATIC" "FORMAT;OUTPUT_DIRECTORY" "DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gpuc_target_source takes one file, and no `${arg_UNPARSED_ARGUMENTS}`")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "gpuc_target_source: there is no target `${target}`")
  endif()
  foreach(keyword FORMAT OUTPUT_DIRECTORY)
    if(keyword IN_LIST arg_KEYWORDS_MISSING_VALUES)
      message(FATAL_ERROR "gpuc_target_source: ${keyword} needs a value")
    endif()
  endforeach()
  if(NOT DEFINED arg_FORMAT)
    set(arg_FORMAT c)
  endif()
  if(arg_FORMAT STREQUAL "c" AND NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "gpuc_target_source compiles ${source} to C: add C to the languages of project()")
  endif()

  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source STEM LAST_ONLY name)
  set(folder "${target}.gpuc/${name}.${arg_FORMAT}.out")
  if(DEFINED arg_OUTPUT_DIRECTORY)
    set(folder "${arg_OUTPUT_DIRECTORY}")
  endif()
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  string(REGEX REPLACE "/$" "" folder "${folder}")

  if(arg_FORMAT STREQUAL "c")
    _gpuc_c_name("${source}" stem)
    set(outputs "${folder}/${stem}.c" "${folder}/${stem}.h")
    if(arg_STATIC)
      _gpuc_use_c(${target} "${folder}" ${stem} gpuc::static)
    else()
      _gpuc_use_c(${target} "${folder}" ${stem} gpuc::gpuc)
    endif()
  elseif(arg_FORMAT STREQUAL "web")
    set(outputs "${folder}/index.html")
  else()
    set(outputs "${folder}/manifest.json")
  endif()
  list(GET outputs 0 output)
  _gpuc_claim("${output}" "${source}")

  get_target_property(compiler gpuc::compiler IMPORTED_LOCATION)
  set(command "${compiler}" emit --to ${arg_FORMAT} -o "${folder}" ${arg_OPTIONS})
  foreach(definition IN LISTS arg_DEFINES)
    list(APPEND command -D "${definition}")
  endforeach()
  foreach(modules IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH modules NORMALIZE)
    list(APPEND command -I "${modules}")
  endforeach()
  set(comment "Compiling ${name}.mi to ${arg_FORMAT}")

  # CMake 3.25's Makefiles misquote a rule with a depfile if its subfolder has a space in its name.
  # The top folder then makes the rule.
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_BINARY_DIR BASE_DIRECTORY "${CMAKE_BINARY_DIR}" OUTPUT_VARIABLE below)
  if(CMAKE_GENERATOR MATCHES "Makefiles" AND below MATCHES " ")
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [=[${CMAKE_SOURCE_DIR}]=] CALL _gpuc_add_rule
      ${target} [=[${command}]=] [=[${source}]=] [=[${outputs}]=] [=[${comment}]=])")
  else()
    _gpuc_add_rule(${target} "${command}" "${source}" "${outputs}" "${comment}")
  endif()
endfunction()

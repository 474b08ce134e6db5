cmake_minimum_required(VERSION 3.25)
project(pg_bayes VERSION 0.2.0 LANGUAGES CXX)

set(PG_CONFIG pg_config CACHE STRING "The pg_config of the server to build for")
set(OTHER_PG_CONFIGS "" CACHE STRING "More servers to build for, each into pg<major version>/")
option(BUILD_TESTING "Build the tests" OFF)
option(WARNINGS_ARE_ERRORS "Stop at a compiler warning" ${BUILD_TESTING})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Hot loops are vectorised explicitly, so -O3 would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra $<$<BOOL:${WARNINGS_ARE_ERRORS}>:-Werror>
  -Wno-missing-field-initializers)
if(CMAKE_UNITY_BUILD)
  # GCC takes a joined source for a header, where private types would be a fault.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

find_package(Threads REQUIRED)
# Headers only; 1.81 brought unordered_flat_map.
find_package(Boost 1.81 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET
  fmt libcrypto libhwy libhwy-contrib libutf8proc libxxhash pugixml eigen3 nlohmann_json)

# Gives `target` the sources that match the patterns. Under CMAKE_UNITY_BUILD a folder's files are
# compiled as one, except those that Highway compiles once per instruction set.
function(add_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    file(STRINGS ${source} highway_includes REGEX "^#include [<\"]hwy/")
    if(highway_includes)
      set_property(TARGET ${target} APPEND PROPERTY HIGHWAY_SOURCES ${source})
    endif()
    if(NOT highway_includes MATCHES "foreach_target")
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
endfunction()

# Neither of these sees a server header, so one build serves every server version.
add_library(bayes_core STATIC)
add_sources(bayes_core core/*.cpp)
target_include_directories(bayes_core PUBLIC core)
target_link_libraries(bayes_core PUBLIC PkgConfig::libraries Boost::headers Threads::Threads)

# All files must agree on Highway's targets, since they share the inline function that picks one.
# Counting wants the vector popcount of AVX3_DL. Every arm64 processor has NEON, and the kernels
# keep vectors in structs, which SVE does not allow.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(bayes_core PUBLIC HWY_WANT_AVX3_DL HWY_DISABLED_TARGETS=HWY_SSSE3)
  set(older_instruction_sets AVX3 AVX2 SSE4 portable)
else()
  target_compile_definitions(bayes_core PUBLIC HWY_COMPILE_ONLY_STATIC)
endif()

add_library(entry_points OBJECT)
add_sources(entry_points extension/functions/*.cpp)
target_include_directories(entry_points PUBLIC extension)
target_link_libraries(entry_points PUBLIC bayes_core)

function(ask_pg_config result pg_config question)
  execute_process(COMMAND ${pg_config} --${question} OUTPUT_VARIABLE answer
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} ${answer} PARENT_SCOPE)
endfunction()

function(add_extension target pg_config)
  ask_pg_config(server_headers ${pg_config} includedir-server)
  add_library(${target} MODULE)
  add_sources(${target} extension/pg/*.cpp)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME pg_bayes)
  target_include_directories(${target} SYSTEM PRIVATE ${server_headers})
  target_compile_options(${target} PRIVATE -fno-strict-aliasing -fwrapv)
  target_link_libraries(${target} PRIVATE entry_points)
  target_link_options(${target} PRIVATE
    LINKER:--as-needed,--version-script=${CMAKE_SOURCE_DIR}/extension/exports.map)
endfunction()

add_extension(pg_bayes ${PG_CONFIG})
foreach(pg_config ${OTHER_PG_CONFIGS})
  if(NOT EXISTS ${pg_config})
    continue() # Downloaded servers are temporary, and the cache outlives them.
  endif()
  ask_pg_config(version ${pg_config} version)
  string(REGEX MATCH "[0-9]+" major ${version})
  add_extension(pg_bayes_${major} ${pg_config})
  set_target_properties(pg_bayes_${major} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY pg${major} EXCLUDE_FROM_ALL ON)
endforeach()

file(GLOB sql_fragments CONFIGURE_DEPENDS sql/[0-9]*.sql)
file(GLOB upgrade_scripts CONFIGURE_DEPENDS sql/upgrades/*.sql)
set(install_script ${CMAKE_BINARY_DIR}/pg_bayes--${PROJECT_VERSION}.sql)
add_custom_command(OUTPUT ${install_script} DEPENDS ${sql_fragments}
  COMMAND ${CMAKE_COMMAND} -E cat ${sql_fragments} > ${install_script})
add_custom_target(install_script ALL DEPENDS ${install_script})
configure_file(extension/pg_bayes.control.in pg_bayes.control @ONLY)

ask_pg_config(pkglibdir ${PG_CONFIG} pkglibdir)
ask_pg_config(sharedir ${PG_CONFIG} sharedir)
install(TARGETS pg_bayes DESTINATION ${pkglibdir})
install(FILES ${install_script} ${upgrade_scripts} ${CMAKE_BINARY_DIR}/pg_bayes.control
  DESTINATION ${sharedir}/extension)

if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

  function(add_test_program program folder)
    add_executable(${program})
    add_sources(${program} ${folder}/*.cpp)
    target_compile_options(${program} PRIVATE -O0)
    target_link_libraries(${program} PRIVATE ${ARGN} GTest::gmock)
  endfunction()

  add_library(test_support STATIC)
  add_sources(test_support tests/core/support/*.cpp)
  target_include_directories(test_support PUBLIC tests/core)
  target_link_libraries(test_support PUBLIC bayes_core)

  # tests/core/support/main.cpp explains `instruction_set`.
  function(add_core_test topic instruction_set)
    add_test(NAME ${topic}:${instruction_set} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
      COMMAND ${topic}_test --gtest_brief=1 ${instruction_set})
    set_tests_properties(${topic}:${instruction_set} PROPERTIES SKIP_RETURN_CODE 77)
  endfunction()

  # One program per folder of core/, so that work on one topic builds only its tests. A folder with
  # vector code runs again on each older instruction set.
  enable_testing()
  add_custom_target(core_tests)
  get_target_property(highway_sources bayes_core HIGHWAY_SOURCES)
  file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/core core/*)
  foreach(topic ${topics})
    file(GLOB test_sources CONFIGURE_DEPENDS tests/core/${topic}/*.cpp)
    if(NOT test_sources)
      continue()
    endif()
    add_test_program(${topic}_test tests/core/${topic} test_support)
    add_dependencies(core_tests ${topic}_test)
    add_core_test(${topic} best)
    if(highway_sources MATCHES "/core/${topic}/")
      foreach(instruction_set ${older_instruction_sets})
        # Only counting has code of its own for AVX3_DL.
        if(topic STREQUAL data OR NOT instruction_set STREQUAL AVX3)
          add_core_test(${topic} ${instruction_set})
        endif()
      endforeach()
    endif()
  endforeach()

  add_test_program(server_test tests/server PkgConfig::libpq PkgConfig::libraries GTest::gtest_main)
  target_include_directories(server_test PRIVATE tests/server)
endif()

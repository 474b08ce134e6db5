cmake_minimum_required(VERSION 3.25)
project(pg_bayes VERSION 0.1.0 LANGUAGES CXX)

set(PG_CONFIG pg_config CACHE STRING "The pg_config of the server to build for")
option(BUILD_TESTING "Build the tests" OFF)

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
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET
  fmt libcrypto libhwy libutf8proc libxxhash pugixml eigen3 nlohmann_json)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(bayes_core STATIC ${core_sources})
target_include_directories(bayes_core PUBLIC core)
target_link_libraries(bayes_core PUBLIC PkgConfig::libraries Threads::Threads)

foreach(directory includedir-server pkglibdir sharedir)
  execute_process(COMMAND ${PG_CONFIG} --${directory} OUTPUT_VARIABLE pg_${directory}
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

file(GLOB_RECURSE extension_sources CONFIGURE_DEPENDS extension/*.cpp)
add_library(pg_bayes MODULE ${extension_sources})
set_target_properties(pg_bayes PROPERTIES PREFIX "")
target_include_directories(pg_bayes PRIVATE extension)
target_include_directories(pg_bayes SYSTEM PRIVATE ${pg_includedir-server})
target_compile_options(pg_bayes PRIVATE -fno-strict-aliasing -fwrapv)
target_link_libraries(pg_bayes PRIVATE bayes_core)

file(GLOB sql_fragments CONFIGURE_DEPENDS sql/[0-9]*.sql)
set(install_script ${CMAKE_BINARY_DIR}/pg_bayes--${PROJECT_VERSION}.sql)
add_custom_command(OUTPUT ${install_script} DEPENDS ${sql_fragments}
  COMMAND ${CMAKE_COMMAND} -E cat ${sql_fragments} > ${install_script})
add_custom_target(install_script ALL DEPENDS ${install_script})
configure_file(extension/pg_bayes.control.in pg_bayes.control @ONLY)

install(TARGETS pg_bayes DESTINATION ${pg_pkglibdir})
install(FILES ${install_script} ${CMAKE_BINARY_DIR}/pg_bayes.control
  DESTINATION ${pg_sharedir}/extension)

if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  # One program per folder of core/, so that work on one topic builds only its tests.
  file(GLOB support_sources CONFIGURE_DEPENDS tests/core/support/*.cpp)
  add_library(test_support STATIC ${support_sources})
  target_include_directories(test_support PUBLIC tests/core)
  target_link_libraries(test_support PUBLIC bayes_core)
  file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/core core/*)
  foreach(topic ${topics})
    file(GLOB test_sources CONFIGURE_DEPENDS tests/core/${topic}/*.cpp)
    if(test_sources)
      add_executable(${topic}_test ${test_sources})
      target_compile_options(${topic}_test PRIVATE -O0)
      target_link_libraries(${topic}_test PRIVATE test_support GTest::gtest_main GTest::gmock)
    endif()
  endforeach()
endif()

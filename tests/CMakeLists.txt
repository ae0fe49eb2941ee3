find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# inkling_test(NAME SOURCES ... LIBRARIES ...) makes tests/NAME in the build tree, and one CTest
# test of each case in it.
function(inkling_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  inkling_program(${name} FOLDER tests
    SOURCES ${arg_SOURCES}
    LIBRARIES ${arg_LIBRARIES} inkling::test_support GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0) # Optimising GoogleTest's macros doubles the build.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()
include(GoogleTest)

foreach(folder support engine picture train opencl server clients e2e deploy bench)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
if(INKLING_SANITIZE MATCHES address)
  add_subdirectory(fuzz)
endif()

cmake_minimum_required(VERSION 3.25)
project(Inkling VERSION 0.1.0 LANGUAGES C CXX)

set(INKLING_CUDA AUTO CACHE STRING "Build the GPU engines: ON, OFF, or AUTO where nvcc is found")
set(INKLING_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(INKLING_TESTS "Build the tests and benchmarks" OFF)
option(INKLING_WERROR "Treat warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(engine)
add_subdirectory(program)

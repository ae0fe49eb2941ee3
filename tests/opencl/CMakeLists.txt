inkling_library(opencl_probes SOURCES probes.cc PUBLIC inkling::opencl PRIVATE inkling::reference)

inkling_test(opencl_test SOURCES device_test.cc kernels_test.cc LIBRARIES inkling::opencl_probes)

inkling_program(opencl-bench FOLDER tests SOURCES opencl_bench.cc
                LIBRARIES inkling::opencl_probes inkling::program)
find_package(CLBlast QUIET)
if(CLBlast_FOUND)
  target_link_libraries(opencl-bench PRIVATE clblast)
  target_compile_definitions(opencl-bench PRIVATE INKLING_HAVE_CLBLAST)
endif()

inkling_program(empty-server FOLDER tests SOURCES empty_server.cc
                LIBRARIES inkling::program inkling::proto PkgConfig::grpc)
inkling_program(infer-load FOLDER tests SOURCES infer_load.cc
                LIBRARIES inkling::cli PkgConfig::grpc)
if(INKLING_HAVE_CUDA)
  inkling_program(kernel-bench FOLDER tests SOURCES kernel_bench.cc
                  LIBRARIES inkling::cuda inkling::data inkling::program)
endif()

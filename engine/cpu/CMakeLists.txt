inkling_library(cpu
  SOURCES cpu_engine.cc int8_engine.cc int8_kernels.cc kernels.cc layer_layout.cc packed_matrix.cc
          squads.cc
  PUBLIC inkling::core inkling::model
  PRIVATE PkgConfig::highway)
if(INKLING_SANITIZE MATCHES address) # Tracing the inner loops for a fuzzer would only slow them.
  target_compile_options(inkling_cpu PRIVATE -fno-sanitize=fuzzer-no-link -O2)
endif()

inkling_library(cpu
  SOURCES cpu_engine.cc int8_engine.cc int8_kernels.cc kernels.cc layer_layout.cc packed_matrix.cc
          squads.cc
  PUBLIC inkling::core inkling::model
  PRIVATE PkgConfig::highway)
inkling_compile_apart(inkling_cpu)
inkling_inner_loops(inkling_cpu)

inkling_library(cpu
  SOURCES cpu_engine.cc cpu_gradient.cc kernels.cc layer_layout.cc packed_matrix.cc
  PUBLIC inkling::core inkling::model
  PRIVATE PkgConfig::highway)

inkling_library(reference
  SOURCES reference_engine.cc reference_network.cc
  PUBLIC inkling::core inkling::model)
inkling_spare_from_tracing(inkling_reference)

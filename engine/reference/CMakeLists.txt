inkling_library(reference
  SOURCES reference_engine.cc reference_network.cc
  PUBLIC inkling::core inkling::model)
if(INKLING_SANITIZE MATCHES address) # As for the CPU engine.
  target_compile_options(inkling_reference PRIVATE -fno-sanitize=fuzzer-no-link -O2)
endif()

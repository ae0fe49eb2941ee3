inkling_library(train_cpu
  SOURCES batch_learners.cc gradient.cc online_learners.cc online_network.cc
  PUBLIC inkling::cpu inkling::method)
target_compile_options(inkling_train_cpu PRIVATE -fno-math-errno) # Lets square roots vectorise.
if(INKLING_SANITIZE MATCHES address) # As for the CPU engine.
  target_compile_options(inkling_train_cpu PRIVATE -fno-sanitize=fuzzer-no-link -O2)
endif()

# The general kernel's and the strip kernel's own code, compiled for the CPU.
inkling_library(emulated_gpu SOURCES emulated_gpu.cc emulated_strips.cc
  PUBLIC inkling::internal::cuda)
target_compile_options(inkling_internal_emulated_gpu PRIVATE
  -O1 -fno-strict-aliasing -Wno-unknown-pragmas -Wno-attributes)

inkling_test(cuda_test
  SOURCES fused_kernel_test.cc general_kernel_test.cc pipeline_test.cc spinning_pool_test.cc
          strip_kernel_test.cc
  LIBRARIES inkling::internal::emulated_gpu inkling::internal::onnx inkling::internal::reference)

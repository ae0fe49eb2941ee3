if(NOT INKLING_HAVE_CUDA)
  inkling_library(cuda SOURCES no_cuda_backend.cc PUBLIC inkling::internal::runtime)
  return()
endif()

inkling_library(cuda
  SOURCES compile.cc cublas_engine.cc cublas_library.cc cuda_backend.cc direct_run.cc
          fused_kernel.cu fused_weights.cc gpu.cc gpu_engine.cc gpu_memory.cc
          launch_graph.cc loaded_network.cc pipeline.cc
          pipeline_engine.cc resources.cc rule_kernels.cu spinning_pool.cc unroll_kernels.cu
          general/cost.cc general/dense_kernel.cu general/kernel.cu
          general/lower.cc general/pack_convolution.cc
          general/placement.cc general/plan.cc general/rewrite.cc general/schedule.cc
          strips/fold.cc strips/kernel.cu strips/plan.cc
  PUBLIC inkling::internal::runtime CUDA::cudart_static
  PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(inkling_internal_cuda PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -lineinfo -Wno-deprecated-gpu-targets>
  $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${INKLING_WERROR}>>:-Werror=all-warnings>)
set_source_files_properties(cublas_library.cc PROPERTIES
  COMPILE_DEFINITIONS INKLING_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")

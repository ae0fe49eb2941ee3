# The FindCUDAToolkit of Debian 12's CMake fails on a toolkit without nvToolsExt, as recent ones are.
if(CMAKE_VERSION VERSION_LESS 3.26 AND NOT TARGET CUDA::nvToolsExt)
  add_library(CUDA::nvToolsExt INTERFACE IMPORTED)
endif()

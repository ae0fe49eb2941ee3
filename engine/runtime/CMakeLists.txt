inkling_library(runtime
  SOURCES devices.cc engine_factory.cc joined_engines.cc shipped_models.cc
  PUBLIC inkling::core inkling::model
  PRIVATE inkling::cpu inkling::opencl inkling::reference)
set_source_files_properties(shipped_models.cc PROPERTIES
  COMPILE_DEFINITIONS INKLING_SOURCE_MODELS="${PROJECT_SOURCE_DIR}/models")
if(INKLING_HAVE_CUDA)
  target_link_libraries(inkling_runtime PRIVATE inkling::cuda)
  target_compile_definitions(inkling_runtime PRIVATE INKLING_HAVE_CUDA)
endif()

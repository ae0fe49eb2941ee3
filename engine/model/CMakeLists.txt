inkling_library(model
  SOURCES description.cc json_reader.cc model.cc model_file.cc network.cc plan.cc safetensors.cc
  PUBLIC inkling::core
  PRIVATE absl::strings nlohmann_json::nlohmann_json PkgConfig::xxhash)

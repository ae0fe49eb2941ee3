inkling_library(store
  SOURCES folder_watcher.cc model_loader.cc model_store.cc
  PUBLIC inkling::batching inkling::runtime
  PRIVATE inkling::data absl::strings spdlog::spdlog)

inkling_library(core
  SOURCES answers.cc engine.cc reading.cc verdict.cc
  PUBLIC inkling::base
  PRIVATE absl::strings)

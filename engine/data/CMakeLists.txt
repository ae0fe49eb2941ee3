inkling_library(data
  SOURCES byte_stream.cc drawing.cc idx.cc labelled_set.cc
  PUBLIC inkling::base
  PRIVATE absl::strings ZLIB::ZLIB)

inkling_library(report
  SOURCES chart.cc report.cc score.cc
  PUBLIC inkling::core
  PRIVATE inkling::picture absl::strings)

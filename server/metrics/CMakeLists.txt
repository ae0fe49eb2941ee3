inkling_library(metrics
  SOURCES metrics.cc metrics_endpoint.cc
  PUBLIC inkling::base inkling::program
  PRIVATE prometheus-cpp::core prometheus-cpp::pull)

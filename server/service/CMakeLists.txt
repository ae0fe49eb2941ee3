inkling_library(service
  SOURCES admission.cc service.cc token.cc
  PUBLIC inkling::store
  PRIVATE absl::strings OpenSSL::Crypto spdlog::spdlog)

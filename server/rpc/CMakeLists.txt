find_library(INKLING_GRPC_REFLECTION grpc++_reflection HINTS ${grpc_LIBRARY_DIRS} REQUIRED)
inkling_library(rpc
  SOURCES calls.cc library_logs.cc recognizer_methods.cc reflection_guard.cc rpc_server.cc
          stream_call.cc unary_call.cc
  PUBLIC inkling::program inkling::service
  PRIVATE inkling::proto ${INKLING_GRPC_REFLECTION} PkgConfig::grpc spdlog::spdlog)

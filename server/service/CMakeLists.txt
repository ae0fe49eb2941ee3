inkling_library(service
  SOURCES admission.cc picture_requests.cc service.cc tile_requests.cc token.cc work_pool.cc
  PUBLIC inkling::store
  PRIVATE absl::strings OpenSSL::Crypto spdlog::spdlog)
if(TARGET inkling::picture)
  target_link_libraries(inkling_service PUBLIC inkling::picture)
else()
  target_sources(inkling_service PRIVATE no_pictures.cc)
endif()

# Messages only. The server and the client name their methods by path, so neither needs gRPC's
# generated stubs, nor the large headers that those include.
set(out ${PROJECT_BINARY_DIR}/generated)
set(proto inkling/v1/recognizer)
file(MAKE_DIRECTORY ${out})
add_custom_command(
  OUTPUT ${out}/${proto}.pb.cc ${out}/${proto}.pb.h
  COMMAND protobuf::protoc --cpp_out=${out} -I${CMAKE_CURRENT_SOURCE_DIR} ${proto}.proto
  DEPENDS ${proto}.proto
  VERBATIM)

add_library(inkling_proto STATIC ${out}/${proto}.pb.cc)
add_library(inkling::proto ALIAS inkling_proto)
target_include_directories(inkling_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
target_link_libraries(inkling_proto PUBLIC protobuf::libprotobuf)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/lockstep.pb-c.c ${CMAKE_CURRENT_BINARY_DIR}/lockstep.pb-c.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${LOCKSTEP_PROTOC} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I ${CMAKE_CURRENT_SOURCE_DIR} lockstep.proto
  DEPENDS lockstep.proto
  VERBATIM)

add_library(ls_proto STATIC ${generated})
target_include_directories(ls_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ls_proto PUBLIC PkgConfig::PROTOBUF_C)

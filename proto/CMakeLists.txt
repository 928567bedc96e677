foreach(name lockstep storage)
  set(outputs ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c.c ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c.h)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND ${LOCKSTEP_PROTOC} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I ${CMAKE_CURRENT_SOURCE_DIR} ${name}.proto
    DEPENDS ${name}.proto lockstep.proto
    VERBATIM)
  list(APPEND generated ${outputs})
endforeach()

add_library(ls_proto STATIC ${generated})
target_include_directories(ls_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ls_proto PUBLIC PkgConfig::PROTOBUF_C)

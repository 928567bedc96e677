add_library(ls_base STATIC arena.c buffer.c byte_log.c crc32.c file.c host_port.c map.c names.c string_list.c text.c timers.c)
target_include_directories(ls_base PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/include)
target_compile_definitions(ls_base PUBLIC LS_VERSION="${PROJECT_VERSION}")

# Apart, so that the client library needs no JSON.
if(LOCKSTEP_SERVER)
  add_library(ls_game_json STATIC game_json.c)
  target_link_libraries(ls_game_json PUBLIC ls_base PkgConfig::JANSSON)
endif()

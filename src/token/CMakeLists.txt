# Apart from wire, so that the client library needs no JSON.
add_library(ls_token STATIC token.c)
target_link_libraries(ls_token PUBLIC ls_wire PRIVATE PkgConfig::JANSSON)

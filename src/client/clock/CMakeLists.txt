add_library(ls_clock STATIC clock.c jitter.c)
target_link_libraries(ls_clock PUBLIC ls_base)

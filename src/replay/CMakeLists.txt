add_library(ls_replay STATIC block.c)
target_link_libraries(ls_replay PUBLIC ls_wire)

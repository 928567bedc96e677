add_library(ls_agones STATIC agones.c agones_plan.c)
target_link_libraries(ls_agones PUBLIC ls_daemon ls_fetch ls_summary)

add_executable(lockstepd-agones advertise_main.c)
target_link_libraries(lockstepd-agones PRIVATE ls_fetch ls_summary)

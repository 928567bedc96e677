add_library(ls_reload STATIC part.c)
target_link_libraries(ls_reload PUBLIC ls_daemon)

add_executable(lockstepd-reload main.c)
target_include_directories(lockstepd-reload PRIVATE ${PROJECT_SOURCE_DIR}/src)
# It is installed with the daemon, so whatever builds the one builds the other.
add_dependencies(lockstepd lockstepd-reload)

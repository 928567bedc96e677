# The rules need only the determinism kit, and the types in <lockstep/match.h>.
add_library(td_logic STATIC logic/commands.c logic/field.c logic/game.c logic/snapshot.c logic/strategy.c)
target_include_directories(td_logic PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(td_logic PUBLIC lockstep::det_static)

add_executable(lockstep-td headless.c interactive.c main.c session.c signals.c terminal.c ticket.c view.c
               view_field.c)
target_link_libraries(lockstep-td PRIVATE td_logic lockstep::static)

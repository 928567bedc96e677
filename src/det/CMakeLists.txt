add_library(ls_det STATIC decimal.c fixed.c hash.c power.c random.c shapes.c sort.c trig.c vector.c wide.c)
target_include_directories(ls_det PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/../include)

# It uses no other part, so a game may add this folder alone, and needs no package then.
if(NOT PROJECT_NAME STREQUAL "lockstepd")
  enable_language(C)
  set_target_properties(ls_det PROPERTIES C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)
  add_library(lockstep::det_static ALIAS ls_det)
endif()

# Without it, GCC calls one exported function from another through the PLT, and inlines none.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(ls_det PRIVATE -fno-semantic-interposition)
endif()

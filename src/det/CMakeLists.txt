# It uses no other part, so a game may also compile these files itself, with src/include as its only path.
add_library(ls_det STATIC decimal.c fixed.c hash.c power.c random.c shapes.c sort.c trig.c vector.c wide.c)
target_include_directories(ls_det PUBLIC ${PROJECT_SOURCE_DIR}/src/include)

# Without it, GCC calls one exported function from another through the PLT, and inlines none.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(ls_det PRIVATE -fno-semantic-interposition)
endif()

add_library(ls_hooks INTERFACE)

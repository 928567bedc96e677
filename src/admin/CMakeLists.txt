add_library(ls_admin INTERFACE)

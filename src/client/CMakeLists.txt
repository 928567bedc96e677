add_subdirectory(socket)

add_library(ls_websocket INTERFACE)

add_library(ls_summary STATIC outcome.c show.c summary.c summary_json.c summary_text.c)
target_link_libraries(ls_summary PUBLIC ls_replay PkgConfig::JANSSON)

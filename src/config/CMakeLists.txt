add_library(ls_config STATIC
  config.c cores.c credentials.c environment.c files.c keys.c lookalike.c merge.c print.c reader.c report.c rules.c
  secrets.c source.c state_folder.c suggest.c to_json.c tree.c units.c values_address.c values_cluster.c
  values_number.c values_text.c values_web.c)
target_link_libraries(ls_config PUBLIC ls_settings PRIVATE PkgConfig::CURL PkgConfig::YAML PkgConfig::SODIUM Threads::Threads)

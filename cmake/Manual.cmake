# The man pages. Their prose is in docs/man; options come from --help, and keys from docs/configuration.md.
set(sources ${PROJECT_SOURCE_DIR}/docs/man)
set(pages "")
foreach(name lockstepctl.1 lockstepd.yaml.5 lockstepd.8)
  set(page ${PROJECT_BINARY_DIR}/man/${name})
  add_custom_command(OUTPUT ${page}.gz
    COMMAND sh ${sources}/make_page.sh ${sources}/${name} $<TARGET_FILE_DIR:lockstepd> ${PROJECT_VERSION} ${page}
    DEPENDS lockstepd lockstepctl ${sources}/${name} ${sources}/make_page.sh ${sources}/help.awk ${sources}/keys.awk
            ${PROJECT_SOURCE_DIR}/docs/configuration.md
    VERBATIM)
  string(REGEX MATCH ".$" section ${name})
  install(FILES ${page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section} COMPONENT manual)
  list(APPEND pages ${page}.gz)
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})

# The pages send their readers to these.
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT manual PATTERN man EXCLUDE)

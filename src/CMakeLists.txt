# Each folder uses only those before it.
foreach(folder base det crypto transport match log client)
  add_subdirectory(${folder})
endforeach()

if(LOCKSTEP_SERVER)
  foreach(folder summary matchmaker relay config storage cluster daemon services lockstepd ctl)
    add_subdirectory(${folder})
  endforeach()
endif()

foreach(example first amr kmeans staggered tracks)
  add_executable(tally-example-${example} ${example}.c)
  target_link_libraries(tally-example-${example} PRIVATE Tally::tally)
endforeach()
foreach(example kmeans staggered tracks)
  target_link_libraries(tally-example-${example} PRIVATE m)
endforeach()

if(TARGET tally_mpi)
  add_executable(tally-example-hierarchy hierarchy.c)
  target_link_libraries(tally-example-hierarchy PRIVATE Tally::mpi)
endif()

add_library(tally_demo_objects OBJECT
  demo/main.c demo/plan_file.c demo/report.c demo/ring.c demo/simulation.c)
target_compile_definitions(tally_demo_objects PRIVATE _GNU_SOURCE)
target_link_libraries(tally_demo_objects PUBLIC Tally::tally m)
add_executable(tally-demo)
target_link_libraries(tally-demo PRIVATE tally_demo_objects)
add_dependencies(tally-demo tally_modules)

if(TALLY_TESTS)
  add_subdirectory(tests)
endif()

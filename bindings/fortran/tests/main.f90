program tests
  use checks
  use test_meshes
  use test_objects
  use test_steps
  use test_tables
  use test_views
  implicit none

  call ok(tally_context_create(context))
  call run_view_tests()
  call run_object_tests()
  call run_table_tests()
  call run_step_tests()
  call run_mesh_tests()
  call tally_context_destroy(context)
end program

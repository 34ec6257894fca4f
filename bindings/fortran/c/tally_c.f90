! Written by generate.py: the C API as it is, with c_ before each type and function.
module tally_c
  use tally_c_core
  use tally_c_hausdorff
  use tally_c_keyed_sums
  use tally_c_meshes
  use tally_c_recorder
  use tally_c_steps
  use tally_c_tables
end module

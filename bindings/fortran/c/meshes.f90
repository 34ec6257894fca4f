! Written by generate.py from tally/meshes.h, which has the contracts.
module tally_c_meshes
  use, intrinsic :: iso_c_binding
  use tally_c_core
  implicit none

  type, bind(C) :: c_tally_ghosts
    integer(c_int32_t) :: below(TALLY_MAX_DIMS) = 0
    integer(c_int32_t) :: above(TALLY_MAX_DIMS) = 0
  end type

  type, bind(C) :: c_tally_mesh
    type(c_ptr) :: ghosts = c_null_ptr
    integer(c_int32_t) :: refinement(TALLY_MAX_DIMS) = 0
    integer(c_int32_t) :: level = 0
    integer(c_int64_t) :: reserved(4) = 0
  end type

  interface
    function c_tally_plan_reach(plan, column, reach, error) bind(C,name="tally_plan_reach")
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: column
      type(c_tally_ghosts), intent(inout), optional :: reach
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_plan_reach
    end function
  end interface
end module

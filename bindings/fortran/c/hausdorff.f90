! Written by generate.py from tally/hausdorff.h, which has the contracts.
module tally_c_hausdorff
  use, intrinsic :: iso_c_binding
  use tally_c_core
  implicit none

  integer(c_int), parameter :: TALLY_MAX_POINT_DIMS = 3
  integer(c_int), parameter :: TALLY_MAX_TEAM_THREADS = 256

  type, bind(C) :: c_tally_point_sets
    integer(c_int32_t) :: ndims = 0
    integer(c_int) :: type = 0
    integer(c_int) :: memory = 0
    integer(c_int64_t) :: npoints = 0
    type(c_tally_view) :: coordinates(TALLY_MAX_POINT_DIMS) = c_tally_view()
    integer(c_int64_t) :: nsets = 0
    type(c_ptr) :: offsets = c_null_ptr
    integer(c_int64_t) :: reserved(4) = 0
  end type

  type, bind(C) :: c_tally_hausdorff_options
    integer(c_int32_t) :: symmetric = 0
    integer(c_int32_t) :: team_threads = 0
    type(c_ptr) :: witnesses = c_null_ptr
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  abstract interface
    function c_tally_progress(user, done) bind(C)
      import
      type(c_ptr), value :: user
      real(c_double), value :: done
      integer(c_int) :: c_tally_progress
    end function
  end interface

  interface
    function c_tally_hausdorff(context, from, to, options, distances, error) &
        bind(C,name="tally_hausdorff")
      import
      type(c_ptr), value :: context
      type(c_tally_point_sets), intent(in), optional :: from
      type(c_tally_point_sets), intent(in), optional :: to
      type(c_tally_hausdorff_options), intent(in), optional :: options
      type(c_ptr), value :: distances
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_hausdorff
    end function
  end interface
end module

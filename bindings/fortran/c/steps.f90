! Written by generate.py from tally/steps.h, which has the contracts.
module tally_c_steps
  use, intrinsic :: iso_c_binding
  use tally_c_core
  implicit none

  integer(c_int), parameter :: TALLY_SCAN_SUM = 0
  integer(c_int), parameter :: TALLY_SCAN_PROD = 1
  integer(c_int), parameter :: TALLY_SCAN_MIN = 2
  integer(c_int), parameter :: TALLY_SCAN_MAX = 3

  type, bind(C) :: c_tally_scan_options
    integer(c_int) :: op = 0
    integer(c_int32_t) :: dimension = 0
    integer(c_int32_t) :: exclusive = 0
    type(c_ptr) :: initial = c_null_ptr
    integer(c_int64_t) :: reserved(4) = 0
  end type

  interface
    function c_tally_map(context, plan, from, params, to, error) bind(C,name="tally_map")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: plan
      type(c_ptr), value :: from
      type(c_tally_value), intent(in), optional :: params(*)
      type(c_ptr), value :: to
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_map
    end function
    function c_tally_scan(context, plan, from, params, options, to, error) &
        bind(C,name="tally_scan")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: plan
      type(c_ptr), value :: from
      type(c_tally_value), intent(in), optional :: params(*)
      type(c_tally_scan_options), intent(in), optional :: options
      type(c_ptr), value :: to
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_scan
    end function
    function c_tally_find_first(context, plan, blocks, params, position, error) &
        bind(C,name="tally_find_first")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: plan
      type(c_ptr), value :: blocks
      type(c_tally_value), intent(in), optional :: params(*)
      type(c_tally_position), intent(inout), optional :: position
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_find_first
    end function
    function c_tally_find_all(context, plan, blocks, params, numbers, capacity, count, error) &
        bind(C,name="tally_find_all")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: plan
      type(c_ptr), value :: blocks
      type(c_tally_value), intent(in), optional :: params(*)
      type(c_ptr), value :: numbers
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout), optional :: count
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_find_all
    end function
    function c_tally_compact(context, plan, from, params, to, counts, error) &
        bind(C,name="tally_compact")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: plan
      type(c_ptr), value :: from
      type(c_tally_value), intent(in), optional :: params(*)
      type(c_ptr), value :: to
      integer(c_int64_t), intent(inout), optional :: counts(*)
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_compact
    end function
  end interface
end module

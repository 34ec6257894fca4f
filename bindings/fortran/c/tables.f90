! Written by generate.py from tally/tables.h, which has the contracts.
module tally_c_tables
  use, intrinsic :: iso_c_binding
  use tally_c_core
  implicit none

  type, bind(C) :: c_tally_axes
    integer(c_int32_t) :: count = 0
    integer(c_int32_t) :: dimension(TALLY_MAX_DIMS) = 0
    integer(c_int64_t) :: origin(TALLY_MAX_DIMS) = 0
    integer(c_int64_t) :: extent(TALLY_MAX_DIMS) = 0
    integer(c_int32_t) :: refinement(TALLY_MAX_DIMS) = 0
  end type

  type, bind(C) :: c_tally_shape
    integer(c_int32_t) :: ndims = 0
    integer(c_int64_t) :: extent(TALLY_MAX_DIMS) = 0
    integer(c_int64_t) :: cells = 0
  end type

  type, bind(C) :: c_tally_array
    type(c_ptr) :: data = c_null_ptr
    type(c_ptr) :: strides = c_null_ptr
    integer(c_int) :: type = 0
    integer(c_int) :: memory = 0
    integer(c_int32_t) :: combine = 0
    type(c_ptr) :: name = c_null_ptr
    integer(c_int64_t) :: reserved(1) = 0
  end type

  type, bind(C) :: c_tally_dimension
    type(c_ptr) :: name = c_null_ptr
    integer(c_int32_t) :: axis = 0
    integer(c_int64_t) :: origin = 0
    integer(c_int64_t) :: edge_rows = 0
    integer(c_int64_t) :: reserved(4) = 0
  end type

  type, bind(C) :: c_tally_table_info
    type(c_tally_shape) :: shape = c_tally_shape()
    type(c_tally_dimension) :: dimension(TALLY_MAX_DIMS) = c_tally_dimension()
    integer(c_int32_t) :: position_dims = 0
  end type

  interface
    function c_tally_plan_shape(plan, axes, shape, error) bind(C,name="tally_plan_shape")
      import
      type(c_ptr), value :: plan
      type(c_tally_axes), intent(in), optional :: axes
      type(c_tally_shape), intent(inout), optional :: shape
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_plan_shape
    end function
    function c_tally_plan_table(plan, axes, name, info, error) bind(C,name="tally_plan_table")
      import
      type(c_ptr), value :: plan
      type(c_tally_axes), intent(in), optional :: axes
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_tally_table_info), intent(inout), optional :: info
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_plan_table
    end function
    function c_tally_plan_edges(plan, params, name, key, edges, count, error) &
        bind(C,name="tally_plan_edges")
      import
      type(c_ptr), value :: plan
      type(c_tally_value), intent(in), optional :: params(*)
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int32_t), value :: key
      real(c_double), intent(inout), optional :: edges(*)
      integer(c_int64_t), value :: count
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_plan_edges
    end function
    function c_tally_reduce_into(context, plan, blocks, params, axes, outputs, error) &
        bind(C,name="tally_reduce_into")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: plan
      type(c_ptr), value :: blocks
      type(c_tally_value), intent(in), optional :: params(*)
      type(c_tally_axes), intent(in), optional :: axes
      type(c_tally_array), intent(in), optional :: outputs(*)
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_reduce_into
    end function
    function c_tally_result_create_table(plan, axes, result, error) &
        bind(C,name="tally_result_create_table")
      import
      type(c_ptr), value :: plan
      type(c_tally_axes), intent(in), optional :: axes
      type(c_ptr), intent(inout) :: result
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_create_table
    end function
    function c_tally_result_shape(result, shape, error) bind(C,name="tally_result_shape")
      import
      type(c_ptr), value :: result
      type(c_tally_shape), intent(inout), optional :: shape
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_shape
    end function
    function c_tally_result_table(result, name, info, error) bind(C,name="tally_result_table")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_tally_table_info), intent(inout), optional :: info
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_table
    end function
    function c_tally_result_edges(result, name, dimension, edges, count, error) &
        bind(C,name="tally_result_edges")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int32_t), value :: dimension
      real(c_double), intent(inout), optional :: edges(*)
      integer(c_int64_t), value :: count
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_edges
    end function
    function c_tally_result_read(result, name, array, error) bind(C,name="tally_result_read")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_tally_array), intent(in), optional :: array
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_read
    end function
    function c_tally_result_positions(result, name, positions, count, error) &
        bind(C,name="tally_result_positions")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_tally_position), intent(inout), optional :: positions(*)
      integer(c_int64_t), value :: count
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_positions
    end function
    function c_tally_result_wide_cells(result, name, highs, lows, count, error) &
        bind(C,name="tally_result_wide_cells")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), intent(inout), optional :: highs(*)
      type(c_ptr), value :: lows
      integer(c_int64_t), value :: count
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_wide_cells
    end function
  end interface
end module

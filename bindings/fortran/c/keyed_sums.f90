! Written by generate.py from tally/keyed_sums.h, which has the contracts.
module tally_c_keyed_sums
  use, intrinsic :: iso_c_binding
  use tally_c_tables
  implicit none

  type, bind(C) :: c_tally_keyed_matrix
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: columns = 0
    type(c_tally_view) :: values = c_tally_view()
    type(c_tally_view) :: keys = c_tally_view()
    type(c_tally_view) :: weights = c_tally_view()
    integer(c_int) :: value_type = 0
    integer(c_int) :: key_type = 0
    integer(c_int) :: weight_type = 0
    integer(c_int) :: memory = 0
    integer(c_int64_t) :: reserved(4) = 0
  end type

  type, bind(C) :: c_tally_keyed_sum_options
    integer(c_int64_t) :: nkeys = 0
    integer(c_int32_t) :: drop_keys = 0
    integer(c_int32_t) :: exact = 0
    integer(c_int64_t) :: reserved(6) = 0
  end type

  interface
    function c_tally_sum_columns_by_key(context, matrix, options, sums, extent, error) &
        bind(C,name="tally_sum_columns_by_key")
      import
      type(c_ptr), value :: context
      type(c_tally_keyed_matrix), intent(in), optional :: matrix
      type(c_tally_keyed_sum_options), intent(in), optional :: options
      type(c_tally_array), intent(in), optional :: sums
      integer(c_int64_t), value :: extent
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_sum_columns_by_key
    end function
    function c_tally_sum_rows_by_key(context, matrix, options, sums, extent, error) &
        bind(C,name="tally_sum_rows_by_key")
      import
      type(c_ptr), value :: context
      type(c_tally_keyed_matrix), intent(in), optional :: matrix
      type(c_tally_keyed_sum_options), intent(in), optional :: options
      type(c_tally_array), intent(in), optional :: sums
      integer(c_int64_t), value :: extent
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_sum_rows_by_key
    end function
  end interface
end module

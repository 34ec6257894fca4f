! Reading a result's outputs.
module tally_part_reading
  use tally_part_tables
  implicit none

  ! C's tally_position, whose name Fortran cannot tell from the constant TALLY_POSITION.
  type :: tally_location
    logical :: found = .false.
    integer(c_int64_t) :: block_id = 0, index(TALLY_MAX_DIMS) = 0
  end type

  ! Into a scalar, or into any array or section with the output's shape.
  interface tally_result_read
    module procedure read_f64, read_f32, read_i64, read_i32, read_locations
  end interface

contains

  type(tally_error) function tally_result_shape(result, extent) result(error)
    type(tally_result), intent(in) :: result
    integer(c_int64_t), allocatable, intent(inout) :: extent(:)
    type(c_tally_shape) :: shape
    type(c_tally_error) :: failure
    error = outcome(c_tally_result_shape(result%handle, shape, failure), failure)
    if (error%status == TALLY_OK) extent = shape%extent(:shape%ndims)
  end function

  type(tally_error) function read_f64(result, name, value, combine) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    real(c_double), intent(inout), target :: value(..)
    logical, intent(in), optional :: combine
    error = read_view(result, name, tally_view(value), combine)
  end function

  type(tally_error) function read_f32(result, name, value, combine) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    real(c_float), intent(inout), target :: value(..)
    logical, intent(in), optional :: combine
    error = read_view(result, name, tally_view(value), combine)
  end function

  type(tally_error) function read_i64(result, name, value, combine, unsigned) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(inout), target :: value(..)
    logical, intent(in), optional :: combine, unsigned
    type(tally_view) :: view
    view = tally_view(value)
    if (flag(unsigned) /= 0) view = tally_unsigned(view)
    error = read_view(result, name, view, combine)
  end function

  type(tally_error) function read_i32(result, name, value, combine) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(inout), target :: value(..)
    logical, intent(in), optional :: combine
    error = read_view(result, name, tally_view(value), combine)
  end function

  ! The value is high * 2**64 + low, where `low` has the bits of an unsigned integer.
  type(tally_error) function tally_result_wide(result, name, high, low) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(inout), target :: high, low
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    type(c_tally_error) :: failure
    call terminate(name, c_name)
    error = outcome(c_tally_result_wide(result%handle, c_name, high, c_loc(low), failure), failure)
  end function

  ! The same for each cell of a table, in Fortran's order.
  type(tally_error) function tally_result_wide_cells(result, name, high, low) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(inout) :: high(:), low(:)
    integer(c_int64_t), allocatable, target :: highs(:), lows(:)
    type(c_tally_table_info) :: table
    type(c_tally_error) :: failure
    integer(c_int64_t) :: cell, in_c
    integer :: status
    error = held_table(result, name, table)
    if (error%status == TALLY_OK) error = check_count("high", size(high), int(table%shape%cells))
    if (error%status == TALLY_OK) error = check_count("low", size(low), size(high))
    if (error%status /= TALLY_OK) return
    allocate (highs(0:size(high)), lows(0:size(high)), stat=status)
    error = check_allocation(status)
    if (status /= 0) return
    error = outcome(c_tally_result_wide_cells(result%handle, trim(name)//c_null_char, highs, &
                                              c_loc(lows), size(high, kind=c_int64_t), failure), &
                    failure)
    if (error%status /= TALLY_OK) return
    do cell = 1, size(high)
      in_c = cell_in_c(cell - 1, table%shape%extent(:table%shape%ndims))
      high(cell) = highs(in_c)
      low(cell) = lows(in_c)
    end do
  end function

  type(tally_error) function read_view(result, name, view, combine) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    type(tally_view), intent(in), target :: view
    logical, intent(in), optional :: combine
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    real(c_double), pointer :: a_real
    integer(c_int64_t), pointer :: an_integer
    type(c_tally_table_info) :: table
    type(c_tally_error) :: failure
    integer(c_int) :: status
    logical :: plain
    error = held_table(result, name, table)
    if (error%status == TALLY_OK) &
      error = check_shape(view, "`value`", table%shape%extent(:table%shape%ndims))
    if (error%status /= TALLY_OK) return
    call terminate(name, c_name)
    plain = view%rank == 0 .and. flag(combine) == 0
    if (plain .and. view%type == TALLY_F64) then
      call c_f_pointer(view%data, a_real)
      status = c_tally_result_real(result%handle, c_name, a_real, failure)
    else if (plain .and. view%type == TALLY_I64) then
      call c_f_pointer(view%data, an_integer)
      status = c_tally_result_integer(result%handle, c_name, an_integer, failure)
    else if (plain .and. view%type == TALLY_U64) then
      status = c_tally_result_unsigned(result%handle, c_name, view%data, failure)
    else
      status = c_tally_result_read(result%handle, c_name, as_output(view, combine=combine), failure)
    end if
    error = outcome(status, failure)
  end function

  elemental type(tally_location) function location_of(position)
    type(c_tally_position), intent(in) :: position
    location_of = tally_location(position%found /= 0, position%block_id, position%index)
  end function

  type(tally_error) function read_locations(result, name, value) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    type(tally_location), intent(inout), target :: value(..)
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    type(c_tally_position), allocatable :: positions(:)
    type(c_tally_position) :: position
    type(tally_location), pointer :: cells(:)
    type(tally_view) :: given
    type(c_tally_table_info) :: info
    type(c_tally_shape) :: table
    type(c_tally_error) :: failure
    integer(c_int64_t) :: bytes, cell
    integer :: status
    given%rank = min(rank(value), MAX_RANK)
    if (rank(value) <= MAX_RANK) given%extent(:given%rank) = true_extent(shape(value, c_int64_t))
    error = held_table(result, name, info)
    table = info%shape
    if (error%status == TALLY_OK) error = check_shape(given, "`value`", table%extent(:table%ndims))
    if (error%status == TALLY_OK) error = find_storage(value, "`value`", given%data, bytes)
    if (error%status /= TALLY_OK .or. table%cells == 0) return
    call c_f_pointer(given%data, cells, [table%cells])
    call terminate(name, c_name)
    if (table%ndims == 0) then
      error = outcome(c_tally_result_position(result%handle, c_name, position, failure), failure)
      if (error%status == TALLY_OK) cells(1) = location_of(position)
      return
    end if
    allocate (positions(table%cells), stat=status)
    error = check_allocation(status)
    if (error%status == TALLY_OK) error = outcome( &
      c_tally_result_positions(result%handle, c_name, positions, table%cells, failure), failure)
    if (error%status /= TALLY_OK) return
    do cell = 1, table%cells
      cells(cell) = location_of(positions(1 + cell_in_c(cell - 1, table%extent(:table%ndims))))
    end do
  end function
end module

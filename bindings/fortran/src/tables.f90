! Each output's own table: its axes and keys, and the edges of their bins.
module tally_part_tables
  use tally_part_reductions
  implicit none

  type :: tally_dimension
    character(len=:), allocatable :: name ! of a key; "" for an axis
    integer :: axis = 0 ! the dimension of the blocks that it keeps, from 1; 0 for a key
    integer(c_int64_t) :: lo = 0, extent = 0 ! its first index, which for a key is 0
    ! 0 if it is not a bin. More than 1 if its edges differ from cell to cell of the dimensions
    ! before it.
    integer(c_int64_t) :: edge_sets = 0
  end type

  ! Into edges(:), or into edges(:, set) for a key with several sets of edges.
  interface tally_result_edges
    module procedure read_one_set, read_all_sets
  end interface

contains

  integer function tally_plan_stages(plan)
    type(tally_plan), intent(in) :: plan
    tally_plan_stages = c_tally_plan_stages(plan%handle)
  end function

  subroutine list_dimensions(table, dimensions)
    type(c_tally_table_info), intent(in) :: table
    type(tally_dimension), allocatable, intent(out) :: dimensions(:)
    integer :: d
    allocate (dimensions(table%shape%ndims))
    do d = 1, size(dimensions)
      call copy_string(table%dimension(d)%name, dimensions(d)%name)
      dimensions(d)%axis = table%dimension(d)%axis + 1
      dimensions(d)%lo = table%dimension(d)%origin
      dimensions(d)%extent = table%shape%extent(d)
      dimensions(d)%edge_sets = table%dimension(d)%edge_rows
    end do
  end subroutine

  ! A single value has no dimensions.
  type(tally_error) function tally_plan_table(plan, name, dimensions, axes) result(error)
    type(tally_plan), intent(in) :: plan
    character(len=*), intent(in) :: name
    type(tally_dimension), allocatable, intent(inout) :: dimensions(:)
    type(tally_axis), intent(in), optional :: axes(:)
    type(c_tally_axes) :: c_axes
    type(c_tally_table_info) :: table
    error = translate_axes(axes, c_axes)
    if (error%status == TALLY_OK) error = planned_table(plan, c_axes, name, table)
    if (error%status == TALLY_OK) call list_dimensions(table, dimensions)
  end function

  type(tally_error) function tally_result_table(result, name, dimensions) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    type(tally_dimension), allocatable, intent(inout) :: dimensions(:)
    type(c_tally_table_info) :: table
    error = held_table(result, name, table)
    if (error%status == TALLY_OK) call list_dimensions(table, dimensions)
  end function

  type(tally_error) function check_bin(table, name, dim) result(error)
    type(c_tally_table_info), intent(in) :: table
    character(len=*), intent(in) :: name
    integer, intent(in) :: dim
    error = tally_error()
    if (dim < 1 .or. dim > table%shape%ndims) then
      error = refusal("there is no dimension #: output '"//trim(name)//"' has #, counted from 1", &
                      int([dim, table%shape%ndims], c_int64_t))
    else if (table%dimension(dim)%edge_rows == 0) then
      error = refusal("dimension # of output '"//trim(name)//"' has no edges: only a key that "// &
                      "is a bin has them", [int(dim, c_int64_t)])
    end if
  end function

  ! `key` counts from 1. `edges` gets one more element than the key has bins.
  type(tally_error) function tally_plan_edges(plan, name, key, edges, params) result(error)
    type(tally_plan), intent(in) :: plan
    character(len=*), intent(in) :: name
    integer, intent(in) :: key
    real(c_double), allocatable, intent(inout) :: edges(:)
    type(tally_value), intent(in), optional :: params(:)
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    type(c_tally_value), target :: room(plan%nparams)
    type(translated_array), target :: held(plan%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    real(c_double), allocatable :: found(:)
    type(c_tally_table_info) :: table
    type(c_tally_error) :: failure
    integer :: status
    error = planned_table(plan, c_tally_axes(), name, table)
    if (error%status == TALLY_OK) error = check_bin(table, name, key)
    if (error%status == TALLY_OK) error = take_values(params, "params", room, values, held)
    if (error%status /= TALLY_OK) return
    allocate (found(table%dimension(key)%edge_rows*(table%shape%extent(key) + 1)), stat=status)
    error = check_allocation(status)
    if (error%status /= TALLY_OK) return
    call terminate(name, c_name)
    error = outcome(c_tally_plan_edges(plan%handle, values, c_name, key - 1, found, &
                                       size(found, kind=c_int64_t), failure), failure)
    if (error%status == TALLY_OK) call move_alloc(found, edges)
  end function

  ! `dim` counts from 1, with the axes first. The sets follow the cells of the dimensions before it
  ! in Fortran's order.
  type(tally_error) function read_all_sets(result, name, dim, edges) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    integer, intent(in) :: dim
    real(c_double), allocatable, intent(inout) :: edges(:, :)
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    real(c_double), allocatable :: in_c(:, :), ordered(:, :)
    type(c_tally_table_info) :: table
    type(c_tally_error) :: failure
    integer(c_int64_t) :: set
    integer :: status
    error = held_table(result, name, table)
    if (error%status == TALLY_OK) error = check_bin(table, name, dim)
    if (error%status /= TALLY_OK) return
    allocate (in_c(table%shape%extent(dim) + 1, table%dimension(dim)%edge_rows), stat=status)
    if (status == 0) allocate (ordered, mold=in_c, stat=status)
    error = check_allocation(status)
    if (status /= 0) return
    call terminate(name, c_name)
    error = outcome(c_tally_result_edges(result%handle, c_name, dim - 1, in_c, &
                                         size(in_c, kind=c_int64_t), failure), failure)
    if (error%status /= TALLY_OK) return
    do set = 1, size(in_c, 2)
      ordered(:, set) = in_c(:, 1 + cell_in_c(set - 1, table%shape%extent(:dim - 1)))
    end do
    call move_alloc(ordered, edges)
  end function

  type(tally_error) function read_one_set(result, name, dim, edges) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    integer, intent(in) :: dim
    real(c_double), allocatable, intent(inout) :: edges(:)
    real(c_double), allocatable :: sets(:, :)
    error = read_all_sets(result, name, dim, sets)
    if (error%status /= TALLY_OK) return
    if (size(sets, 2) == 1) then
      edges = sets(:, 1)
    else
      error = refusal("dimension # of output '"//trim(name)//"' has # sets of edges; read them "// &
                      "into an array of rank 2", [int(dim, c_int64_t), size(sets, 2, c_int64_t)])
    end if
  end function

  ! From a cell's number in Fortran's order to its number in C's, both from 0.
  pure integer(c_int64_t) function cell_in_c(cell, extent)
    integer(c_int64_t), intent(in) :: cell, extent(:)
    integer(c_int64_t) :: rest
    integer :: d
    rest = cell
    cell_in_c = 0
    do d = 1, size(extent)
      cell_in_c = cell_in_c*extent(d) + mod(rest, extent(d))
      rest = rest/extent(d)
    end do
  end function
end module

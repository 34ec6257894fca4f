! Reductions, into results or straight into arrays.
module tally_part_reductions
  use tally_part_blocks
  use tally_part_contexts
  use tally_part_plans
  implicit none

  type :: tally_result
    type(c_ptr) :: handle = c_null_ptr
    integer :: nparams = 0
  end type

  ! A dimension that a table keeps, from 1, and the indices that the table covers along it.
  type :: tally_axis
    integer :: dim
    integer(c_int64_t) :: lo, hi
    integer :: refinement = 0 ! of those indices, for blocks of several AMR levels
  end type

contains

  type(tally_error) function translate_axes(axes, to) result(error)
    type(tally_axis), intent(in), optional :: axes(:)
    type(c_tally_axes), intent(out) :: to
    error = tally_error()
    if (.not. present(axes)) return
    if (size(axes) > TALLY_MAX_DIMS .or. any(axes%dim < 1)) then
      error = refusal("there are at most # axes, and `dim` counts from 1", &
                      [int(TALLY_MAX_DIMS, c_int64_t)])
      return
    end if
    to%count = size(axes)
    to%dimension(:to%count) = axes%dim - 1
    to%refinement(:to%count) = axes%refinement
    to%origin(:to%count) = axes%lo
    to%extent(:to%count) = max(axes%hi - axes%lo + 1, 0_c_int64_t)
  end function

  type(tally_error) function planned_table(plan, axes, name, table) result(error)
    type(tally_plan), intent(in) :: plan
    type(c_tally_axes), intent(in) :: axes
    character(len=*), intent(in) :: name
    type(c_tally_table_info), intent(out) :: table
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    type(c_tally_error) :: failure
    call terminate(name, c_name)
    error = outcome(c_tally_plan_table(plan%handle, axes, c_name, table, failure), failure)
  end function

  type(tally_error) function held_table(result, name, table) result(error)
    type(tally_result), intent(in) :: result
    character(len=*), intent(in) :: name
    type(c_tally_table_info), intent(out) :: table
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    type(c_tally_error) :: failure
    call terminate(name, c_name)
    error = outcome(c_tally_result_table(result%handle, c_name, table, failure), failure)
  end function

  ! The extents of the outputs, if all have the same: the axes, and then the keys.
  type(tally_error) function tally_plan_shape(plan, extent, axes) result(error)
    type(tally_plan), intent(in) :: plan
    integer(c_int64_t), allocatable, intent(inout) :: extent(:)
    type(tally_axis), intent(in), optional :: axes(:)
    type(c_tally_axes) :: c_axes
    type(c_tally_shape) :: shape
    type(c_tally_error) :: failure
    error = translate_axes(axes, c_axes)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_plan_shape(plan%handle, c_axes, shape, failure), failure)
    if (error%status == TALLY_OK) extent = shape%extent(:shape%ndims)
  end function

  ! `memory` is that of the outputs, and `combine` has one flag for each. With `names`, one for
  ! each, they may come in any order.
  type(tally_error) function tally_reduce_into(context, plan, blocks, outputs, params, axes, &
                                               memory, combine, names) result(error)
    type(tally_context), intent(in) :: context
    type(tally_plan), intent(in) :: plan
    type(tally_blocks), intent(in) :: blocks
    type(tally_view), intent(in), target :: outputs(:)
    type(tally_value), intent(in), optional :: params(:)
    type(tally_axis), intent(in), optional :: axes(:)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: combine(:)
    character(len=*), intent(in), optional :: names(:)
    type(c_tally_value), target :: room(plan%nparams)
    type(translated_array), target :: held(plan%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_array) :: arrays(min(size(outputs), TALLY_MAX_OUTPUTS))
    type(c_tally_axes) :: c_axes
    type(c_tally_error) :: failure
    integer :: n
    error = translate_axes(axes, c_axes)
    if (error%status == TALLY_OK) error = take_values(params, "params", room, values, held)
    if (error%status == TALLY_OK) &
      error = check_count("outputs", size(outputs), tally_plan_output_count(plan))
    if (error%status == TALLY_OK .and. present(combine)) &
      error = check_count("combine", size(combine), size(outputs))
    if (error%status == TALLY_OK .and. present(names)) &
      error = check_count("names", size(names), size(outputs))
    if (error%status /= TALLY_OK) return
    do n = 1, size(outputs)
      error = check_output(n)
      if (error%status /= TALLY_OK) return
      arrays(n) = as_output(outputs(n), memory)
      if (present(combine)) arrays(n)%combine = flag(combine(n))
    end do
    if (present(names)) then
      error = reduce(names)
    else
      error = reduce([character :: ])
    end if
  contains
    type(tally_error) function check_output(number) result(fault)
      integer, intent(in) :: number
      character(len=:), allocatable :: name
      type(c_tally_table_info) :: table
      if (present(names)) then
        name = trim(names(number))
      else
        fault = tally_plan_output(plan, number, name)
        if (fault%status /= TALLY_OK) return
      end if
      fault = planned_table(plan, c_axes, name, table)
      if (fault%status == TALLY_OK) fault = check_shape(outputs(number), "output '"//name//"'", &
                                                        table%shape%extent(:table%shape%ndims))
    end function

    type(tally_error) function reduce(given)
      character(len=*), intent(in) :: given(:)
      character(len=len(given) + 1, kind=c_char), target :: c_names(size(given))
      do n = 1, size(given)
        call terminate(given(n), c_names(n))
        arrays(n)%name = c_loc(c_names(n))
      end do
      reduce = outcome(c_tally_reduce_into(context%handle, plan%handle, blocks%handle, values, &
                                           c_axes, arrays, failure), failure)
    end function
  end function

  type(tally_error) function tally_result_create(plan, result, axes) result(error)
    type(tally_plan), intent(in) :: plan
    type(tally_result), intent(inout) :: result
    type(tally_axis), intent(in), optional :: axes(:)
    type(c_tally_axes) :: c_axes
    type(c_tally_error) :: failure
    if (present(axes)) then
      error = translate_axes(axes, c_axes)
      if (error%status /= TALLY_OK) return
      error = outcome(c_tally_result_create_table(plan%handle, c_axes, result%handle, failure), &
                      failure)
    else
      error = outcome(c_tally_result_create(plan%handle, result%handle, failure), failure)
    end if
    if (error%status == TALLY_OK) result%nparams = plan%nparams
  end function

  impure elemental subroutine tally_result_destroy(result)
    type(tally_result), intent(inout) :: result
    call c_tally_result_destroy(result%handle)
    result = tally_result()
  end subroutine

  impure elemental subroutine tally_result_reset(result)
    type(tally_result), intent(inout) :: result
    call c_tally_result_reset(result%handle)
  end subroutine

  type(tally_error) function tally_reduce(context, blocks, result, params) result(error)
    type(tally_context), intent(in) :: context
    type(tally_blocks), intent(in) :: blocks
    type(tally_result), intent(inout) :: result
    type(tally_value), intent(in), optional :: params(:)
    type(c_tally_value), target :: room(result%nparams)
    type(translated_array), target :: held(result%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_error) :: failure
    error = take_values(params, "params", room, values, held)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_reduce(context%handle, blocks%handle, values, result%handle, failure), &
                    failure)
  end function

  type(tally_error) function tally_result_merge(into, from) result(error)
    type(tally_result), intent(inout) :: into
    type(tally_result), intent(in) :: from
    type(c_tally_error) :: failure
    error = outcome(c_tally_result_merge(into%handle, from%handle, failure), failure)
  end function

  integer(c_int64_t) function tally_result_packed_size(result)
    type(tally_result), intent(in) :: result
    tally_result_packed_size = c_tally_result_packed_size(result%handle)
  end function

  ! For both, `bytes` is a contiguous array of any type.
  type(tally_error) function tally_result_pack(result, bytes) result(error)
    type(tally_result), intent(in) :: result
    type(*), intent(inout), target :: bytes(..)
    type(c_ptr) :: address
    integer(c_int64_t) :: room
    type(c_tally_error) :: failure
    error = find_storage(bytes, "`bytes`", address, room)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_result_pack(result%handle, address, room, failure), failure)
  end function

  type(tally_error) function tally_result_unpack(result, bytes) result(error)
    type(tally_result), intent(inout) :: result
    type(*), intent(in), target :: bytes(..)
    type(c_ptr) :: address
    integer(c_int64_t) :: length
    type(c_tally_error) :: failure
    error = find_storage(bytes, "`bytes`", address, length)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_result_unpack(result%handle, address, length, failure), failure)
  end function
end module

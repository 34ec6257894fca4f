! Map, scan, find and compact.
module tally_part_steps
  use tally_part_reading
  implicit none

contains

  type(tally_error) function tally_map(context, plan, from, to, params) result(error)
    type(tally_context), intent(in) :: context
    type(tally_plan), intent(in) :: plan
    type(tally_blocks), intent(in) :: from, to
    type(tally_value), intent(in), optional :: params(:)
    type(c_tally_value), target :: room(plan%nparams)
    type(translated_array), target :: held(plan%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_error) :: failure
    error = take_values(params, "params", room, values, held)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_map(context%handle, plan%handle, from%handle, values, to%handle, &
                                failure), failure)
  end function

  ! `dim` counts from 1, which is its default.
  type(tally_error) function tally_scan(context, plan, from, to, params, op, dim, exclusive, &
                                        initial) result(error)
    type(tally_context), intent(in) :: context
    type(tally_plan), intent(in) :: plan
    type(tally_blocks), intent(in) :: from, to
    type(tally_value), intent(in), optional :: params(:), initial(:)
    integer, intent(in), optional :: op, dim
    logical, intent(in), optional :: exclusive
    type(c_tally_value), target :: room(plan%nparams), initial_room(plan%noutputs)
    type(translated_array), target :: held(plan%nparams)
    type(c_tally_value), pointer, contiguous :: values(:), initial_values(:)
    type(c_tally_scan_options) :: options
    type(c_tally_error) :: failure
    error = take_values(params, "params", room, values, held)
    if (error%status /= TALLY_OK) return
    error = take_values(initial, "initial", initial_room, initial_values)
    if (given_or(dim, 1) < 1) error = refusal("`dim` counts from 1")
    if (error%status /= TALLY_OK) return
    options%op = given_or(op, TALLY_SCAN_SUM)
    options%dimension = given_or(dim, 1) - 1
    options%exclusive = flag(exclusive)
    if (associated(initial_values)) options%initial = c_loc(initial_values)
    error = outcome(c_tally_scan(context%handle, plan%handle, from%handle, values, options, &
                                 to%handle, failure), failure)
  end function

  ! The three below go through each block in C's order, with the last dimension fastest.

  type(tally_error) function tally_find_first(context, plan, blocks, location, params) result(error)
    type(tally_context), intent(in) :: context
    type(tally_plan), intent(in) :: plan
    type(tally_blocks), intent(in) :: blocks
    type(tally_location), intent(inout) :: location
    type(tally_value), intent(in), optional :: params(:)
    type(c_tally_value), target :: room(plan%nparams)
    type(translated_array), target :: held(plan%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_position) :: position
    type(c_tally_error) :: failure
    error = take_values(params, "params", room, values, held)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_find_first(context%handle, plan%handle, blocks%handle, values, &
                                       position, failure), failure)
    if (error%status == TALLY_OK) location = location_of(position)
  end function

  ! An element's number counts those before it, so the first is 0.
  type(tally_error) function tally_find_all(context, plan, blocks, numbers, count, params) &
    result(error)
    type(tally_context), intent(in) :: context
    type(tally_plan), intent(in) :: plan
    type(tally_blocks), intent(in) :: blocks
    integer(c_int64_t), intent(inout), target :: numbers(:)
    integer(c_int64_t), intent(inout) :: count
    type(tally_value), intent(in), optional :: params(:)
    type(c_tally_value), target :: room(plan%nparams)
    type(translated_array), target :: held(plan%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_ptr) :: address
    integer(c_int64_t) :: bytes
    type(c_tally_error) :: failure
    error = take_values(params, "params", room, values, held)
    if (error%status /= TALLY_OK) return
    error = find_storage(numbers, "`numbers`", address, bytes)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_find_all(context%handle, plan%handle, blocks%handle, values, address, &
                                     size(numbers, kind=c_int64_t), count, failure), failure)
  end function

  type(tally_error) function tally_compact(context, plan, from, to, counts, params) result(error)
    type(tally_context), intent(in) :: context
    type(tally_plan), intent(in) :: plan
    type(tally_blocks), intent(in) :: from, to
    integer(c_int64_t), intent(inout) :: counts(:)
    type(tally_value), intent(in), optional :: params(:)
    type(c_tally_value), target :: room(plan%nparams)
    type(translated_array), target :: held(plan%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_error) :: failure
    error = take_values(params, "params", room, values, held)
    if (size(counts, kind=c_int64_t) < count_of(from)) &
      error = refusal("`counts` has no room for # blocks", [count_of(from)])
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_compact(context%handle, plan%handle, from%handle, values, to%handle, &
                                    counts, failure), failure)
  end function
end module

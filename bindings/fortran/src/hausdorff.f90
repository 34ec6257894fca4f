! Hausdorff distances.
module tally_part_hausdorff
  use tally_part_contexts
  implicit none

contains

  ! `points` has one view of rank 1 for each coordinate. Set i is their elements offsets(i) + 1 to
  ! offsets(i + 1), counted from 1. distances(j, i) is from set i to set j of `to_points`, or of
  ! `points` without them. witnesses(:, j, i) count within those two sets, from 0.
  type(tally_error) function tally_hausdorff(context, points, offsets, distances, to_points, &
                                             to_offsets, symmetric, witnesses, progress, user, &
                                             team_threads, memory) result(error)
    type(tally_context), intent(in) :: context
    type(tally_view), intent(in), target :: points(:)
    integer(c_int64_t), intent(in), target :: offsets(:)
    real(c_double), intent(inout), target :: distances(:, :)
    type(tally_view), intent(in), target, optional :: to_points(:)
    integer(c_int64_t), intent(in), target, optional :: to_offsets(:)
    logical, intent(in), optional :: symmetric
    integer(c_int64_t), intent(inout), target, optional :: witnesses(:, :, :)
    procedure(c_tally_progress), optional :: progress
    type(c_ptr), intent(in), optional :: user
    integer, intent(in), optional :: team_threads, memory
    type(c_tally_point_sets), target :: from, other
    type(c_tally_point_sets), pointer :: to
    type(c_tally_hausdorff_options) :: options
    type(c_ptr) :: address
    integer(c_int64_t) :: bytes, pairs(2)
    type(c_tally_error) :: failure
    error = describe_sets(points, offsets, memory, from)
    if (present(to_points) .neqv. present(to_offsets)) &
      error = refusal("`to_points` and `to_offsets` go together")
    if (error%status /= TALLY_OK) return
    to => null()
    pairs = from%nsets
    if (present(to_points)) then
      error = describe_sets(to_points, to_offsets, memory, other)
      to => other
      pairs(1) = to%nsets
    end if
    if (error%status == TALLY_OK) error = check_shape(tally_view(distances), "`distances`", pairs)
    if (error%status == TALLY_OK) error = find_storage(distances, "`distances`", address, bytes)
    if (error%status == TALLY_OK .and. present(witnesses)) then
      error = check_shape(tally_view(witnesses), "`witnesses`", [2_c_int64_t, pairs])
      if (error%status == TALLY_OK) &
        error = find_storage(witnesses, "`witnesses`", options%witnesses, bytes)
    end if
    if (error%status /= TALLY_OK) return

    options%symmetric = flag(symmetric)
    options%team_threads = given_or(team_threads, 0)
    if (present(progress)) options%progress = c_funloc(progress)
    if (present(user)) options%user = user
    error = outcome(c_tally_hausdorff(context%handle, from, to, options, address, failure), failure)
  end function

  type(tally_error) function describe_sets(points, offsets, memory, sets) result(error)
    type(tally_view), intent(in), target :: points(:)
    integer(c_int64_t), intent(in), target :: offsets(:)
    integer, intent(in), optional :: memory
    type(c_tally_point_sets), intent(out) :: sets
    integer(c_int64_t) :: bytes
    integer :: d
    if (size(points) < 1 .or. size(points) > TALLY_MAX_POINT_DIMS .or. size(offsets) < 1) then
      error = refusal("points have 1 to 3 coordinates, and n sets have n + 1 offsets")
      return
    end if
    sets = c_tally_point_sets(size(points), points(1)%type, given_or(memory, TALLY_HOST), &
                              points(1)%extent(1), nsets=size(offsets, kind=c_int64_t) - 1)
    do d = 1, size(points)
      error = check_shape(points(d), "a coordinate", [sets%npoints])
      if (error%status == TALLY_OK .and. points(d)%type /= sets%type) &
        error = refusal("the coordinates differ in type")
      if (error%status /= TALLY_OK) return
      sets%coordinates(d) = as_input(points(d))
    end do
    error = find_storage(offsets, "`offsets`", sets%offsets, bytes)
  end function
end module

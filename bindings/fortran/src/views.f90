! Views: an array's address, type, bounds and strides. Nothing here touches its elements.
module tally_part_views
  use tally_part_errors
  implicit none

  integer, parameter :: MAX_RANK = TALLY_MAX_DIMS + 1 ! with one for the variables
  integer, parameter :: NO_FAULT = 0, NO_ARRAY = 1, BAD_DIMENSION = 2, BAD_INDEX = 3, PART = 4, &
                        NOT_FIRST = 5, UNSIZED = 6
  integer, parameter :: UNTYPED = -1, UNBOUNDED = -1

  ! A mistake in making one is kept in `fault`, and reported by the call that is given it.
  type :: tally_view
    type(c_ptr) :: data = c_null_ptr
    integer :: type = UNTYPED, rank = 0, fault = NO_FAULT
    integer(c_int64_t) :: lower(MAX_RANK) = 0, extent(MAX_RANK) = 0, strides(MAX_RANK) = 0
  end type

contains

  ! Fixes one subscript and keeps the other bounds, which a section such as u(i, :, :) would lose.
  elemental type(tally_view) function tally_slice(view, dim, index) result(slice)
    type(tally_view), intent(in) :: view
    integer, intent(in) :: dim, index
    integer(c_int64_t) :: at
    slice = checked(view, 1 <= dim .and. dim <= view%rank, BAD_DIMENSION)
    if (slice%fault /= NO_FAULT) return
    at = index
    slice = checked(view, covers(view, dim, at, at), BAD_INDEX)
    slice%data = moved(view%data, (at - view%lower(dim))*view%strides(dim))
    slice%rank = view%rank - 1
    slice%lower(dim:) = [view%lower(dim + 1:), 0_c_int64_t]
    slice%extent(dim:) = [view%extent(dim + 1:), 0_c_int64_t]
    slice%strides(dim:) = [view%strides(dim + 1:), 0_c_int64_t]
  end function

  ! Inserts a dimension along which the values repeat, as SPREAD does, but with no bounds.
  elemental type(tally_view) function tally_spread(view, dim) result(wider)
    type(tally_view), intent(in) :: view
    integer, intent(in) :: dim
    wider = checked(view, 1 <= dim .and. dim <= view%rank + 1 .and. view%rank < MAX_RANK, &
                    BAD_DIMENSION)
    if (wider%fault /= NO_FAULT) return
    wider%rank = view%rank + 1
    wider%lower(dim:) = [0_c_int64_t, view%lower(dim:MAX_RANK - 1)]
    wider%extent(dim:) = [int(UNBOUNDED, c_int64_t), view%extent(dim:MAX_RANK - 1)]
    wider%strides(dim:) = [0_c_int64_t, view%strides(dim:MAX_RANK - 1)]
  end function

  ! Element i of the result is element i + shift of the view: a neighbour.
  elemental type(tally_view) function tally_shift(view, dim, shift) result(shifted)
    type(tally_view), intent(in) :: view
    integer, intent(in) :: dim, shift
    shifted = checked(view, 1 <= dim .and. dim <= view%rank, BAD_DIMENSION)
    if (shifted%fault == NO_FAULT) shifted%lower(dim) = view%lower(dim) - shift
  end function

  ! Lets an array of 64-bit integers receive the bits of an unsigned output.
  elemental type(tally_view) function tally_unsigned(view) result(unsigned)
    type(tally_view), intent(in) :: view
    unsigned = view
    if (view%type == TALLY_I64) unsigned%type = TALLY_U64
  end function

  ! The same elements with other lower bounds: a section's, or global ones for a local array.
  pure type(tally_view) function tally_rebase(view, lower) result(rebased)
    type(tally_view), intent(in) :: view
    integer, intent(in) :: lower(:)
    rebased = checked(view, size(lower) == view%rank, BAD_DIMENSION)
    if (rebased%fault == NO_FAULT) rebased%lower(:view%rank) = lower
  end function

  pure type(tally_view) function checked(view, condition, fault)
    type(tally_view), intent(in) :: view
    logical, intent(in) :: condition
    integer, intent(in) :: fault
    checked = view
    if (view%fault == NO_FAULT .and. .not. condition) checked%fault = fault
  end function

  pure logical function covers(view, dim, lo, hi)
    type(tally_view), intent(in) :: view
    integer, intent(in) :: dim
    integer(c_int64_t), intent(in) :: lo, hi
    covers = view%extent(dim) == UNBOUNDED .or. &
             (view%lower(dim) <= lo .and. hi < view%lower(dim) + view%extent(dim))
  end function

  pure type(c_ptr) function moved(address, bytes)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: bytes
    moved = transfer(transfer(address, 0_c_intptr_t) + bytes, address)
  end function

  type(tally_error) function check_view(view, what) result(error)
    type(tally_view), intent(in) :: view
    character(len=*), intent(in) :: what
    select case (view%fault)
    case (NO_ARRAY)
      error = refusal(trim(what)//" is not allocated or associated")
    case (BAD_DIMENSION)
      error = refusal(trim(what)//" was made with a dimension that it does not have, or too many")
    case (BAD_INDEX)
      error = refusal(trim(what)//" is a slice outside the bounds of its array")
    case (PART)
      error = refusal(trim(what)//" is a part of each element, as p%x is, which gfortran does "// &
                      "not pass reliably; use tally_member(p, tally_view(p(1)%x))")
    case (NOT_FIRST)
      error = refusal(trim(what)//" was not made from a member of the array's first element")
    case (UNSIZED)
      error = refusal(trim(what)//" has no known size; give a section such as p(1:n), with n >= 0")
    case default
      error = tally_error()
    end select
  end function

  ! C takes an array's shape on trust, so it is compared here.
  type(tally_error) function check_shape(view, what, extent) result(error)
    type(tally_view), intent(in) :: view
    character(len=*), intent(in) :: what
    integer(c_int64_t), intent(in) :: extent(:)
    integer :: d
    error = check_view(view, what)
    if (error%status /= TALLY_OK) return
    if (view%rank /= size(extent)) then
      error = refusal(what//" has rank #, and needs #", int([view%rank, size(extent)], c_int64_t))
    else if (any(view%extent(:view%rank) /= extent)) then
      d = findloc(view%extent(:view%rank) /= extent, .true., 1)
      error = refusal(what//" has the extent # in dimension #, and needs #", &
                      [view%extent(d), int(d, c_int64_t), extent(d)])
    end if
  end function

  ! These two results point into `view`.
  type(c_tally_view) function as_input(view)
    type(tally_view), intent(in), target :: view
    as_input = c_tally_view(view%data, c_loc(view%strides))
  end function

  type(c_tally_array) function as_output(view, memory, combine)
    type(tally_view), intent(in), target :: view
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: combine
    as_output = c_tally_array(view%data, c_loc(view%strides), view%type, &
                              given_or(memory, TALLY_HOST), flag(combine))
  end function
end module

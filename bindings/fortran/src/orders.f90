! Views and parameters that are given by name, put in their schema's order.
module tally_part_orders
  use tally_part_schemas
  implicit none

contains

  ! For each declared name, its place in `names`, or 0.
  type(tally_error) function match(what, declared, names, given, places) result(error)
    character(len=*), intent(in) :: what, declared(:), names(:)
    integer, intent(in) :: given
    integer, allocatable, intent(out) :: places(:)
    integer :: n, at
    allocate (places(size(declared)), source=0)
    error = check_count("names", size(names), given)
    do n = 1, size(names)
      if (error%status /= TALLY_OK) return
      at = findloc(declared == names(n), .true., 1)
      if (at == 0) then
        error = refusal("the schema has no "//what//" '"//trim(names(n))//"'")
      else if (places(at) /= 0) then
        error = refusal(what//" '"//trim(names(n))//"' is given twice")
      else
        places(at) = n
      end if
    end do
  end function

  ! A column that is left out has no data.
  type(tally_error) function tally_order_views(columns, names, given, views) result(error)
    type(tally_column), intent(in) :: columns(:)
    character(len=*), intent(in) :: names(:)
    type(tally_view), intent(in) :: given(:)
    type(tally_view), allocatable, intent(inout) :: views(:)
    type(tally_view) :: choices(0:size(given))
    integer, allocatable :: places(:)
    integer :: n
    error = match("column", [(columns(n)%name, n=1, size(columns))], names, size(given), places)
    if (error%status /= TALLY_OK) return
    choices(0) = tally_view()
    choices(1:) = given
    views = choices(places)
  end function

  ! `declared` is a schema's `params` or `block_params`. Every one must be given.
  type(tally_error) function tally_order_params(declared, names, given, params) result(error)
    type(tally_param), intent(in) :: declared(:)
    character(len=*), intent(in) :: names(:)
    type(tally_value), intent(in) :: given(:)
    type(tally_value), allocatable, intent(inout) :: params(:)
    integer, allocatable :: places(:)
    integer :: n
    error = match("parameter", [(declared(n)%name, n=1, size(declared))], names, size(given), &
                  places)
    if (error%status /= TALLY_OK) return
    n = findloc(places, 0, 1)
    if (n == 0) then
      params = given(places)
    else
      error = refusal("parameter '"//trim(declared(n)%name)//"' is not given a value")
    end if
  end function
end module

! From Fortran's arrays to views and addresses.
module tally_part_arrays
  use tally_part_views
  implicit none

  ! A pointer argument keeps the array's lower bounds, is never a copy, and makes the compiler
  ! insist on TARGET or POINTER.
  interface tally_view
    module procedure view_f64, view_f32, view_i8, view_i16, view_i32, view_i64, view_bool, &
      view_logical
  end interface

  interface ! to descriptors.c
    type(c_ptr) function tally_fortran_layout(array, size, strides) bind(C)
      import
      type(*), intent(in), target :: array(..)
      integer(c_int64_t), intent(out) :: size, strides(*)
    end function
    integer(c_int) function tally_fortran_is_part(array, size)
      import
      type(*), intent(in) :: array(..)
      integer(c_int), intent(in) :: size
    end function
  end interface

contains

  type(tally_view) function view_f64(array) result(view)
    real(c_double), pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), TALLY_F64)
  end function

  type(tally_view) function view_f32(array) result(view)
    real(c_float), pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), TALLY_F32)
  end function

  type(tally_view) function view_i8(array) result(view)
    integer(c_int8_t), pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), TALLY_I8)
  end function

  type(tally_view) function view_i16(array) result(view)
    integer(c_int16_t), pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), TALLY_I16)
  end function

  type(tally_view) function view_i32(array) result(view)
    integer(c_int32_t), pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), TALLY_I32)
  end function

  type(tally_view) function view_i64(array) result(view)
    integer(c_int64_t), pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), TALLY_I64)
  end function

  type(tally_view) function view_bool(array) result(view)
    logical(c_bool), pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), TALLY_I8)
  end function

  type(tally_view) function view_logical(array) result(view)
    logical, pointer, intent(in) :: array(..)
    view%fault = NO_ARRAY
    if (associated(array)) view = describe(array, lbound(array, kind=c_int64_t), &
                                           merge(TALLY_I32, TALLY_I64, storage_size(.true.) == 32))
  end function

  type(tally_view) function describe(array, lower, type) result(view)
    type(*), intent(in), target :: array(..)
    integer(c_int64_t), intent(in) :: lower(:)
    integer, intent(in) :: type
    integer(c_int), parameter :: SIZES(TALLY_F64:TALLY_I64) = [8, 4, 1, 1, 2, 2, 4, 4, 8]
    integer(c_int64_t) :: size
    view = checked(tally_view(type=type), rank(array) <= MAX_RANK, BAD_DIMENSION)
    view = checked(view, tally_fortran_is_part(array, SIZES(type)) == 0, PART)
    if (view%fault /= NO_FAULT) return
    view%data = tally_fortran_layout(array, size, view%strides)
    view%rank = rank(array)
    view%lower(:view%rank) = lower
    view%extent(:view%rank) = true_extent(shape(array, c_int64_t))
  end function

  ! For an assumed rank, gfortran's SHAPE of an empty array such as a(5:3) is negative.
  elemental integer(c_int64_t) function true_extent(reported)
    integer(c_int64_t), intent(in) :: reported
    true_extent = max(reported, 0_c_int64_t)
  end function

  ! An assumed size shows as -1, which cannot be told from the extent of a(5:3).
  logical function is_sized(array)
    type(*), intent(in) :: array(..)
    integer(c_int64_t) :: extent(rank(array))
    extent = shape(array, c_int64_t)
    is_sized = .true.
    if (rank(array) > 0) is_sized = extent(rank(array)) /= -1
  end function

  ! One component of each element of an array of a derived or complex type. `first` is that of its
  ! first element. The result has the dimensions of `first`, if any, and then the array's from 1.
  type(tally_view) function tally_member(array, first) result(view)
    type(*), intent(in), target :: array(..)
    type(tally_view), intent(in) :: first
    integer(c_int64_t) :: size, offset
    view = checked(first, first%rank + rank(array) <= MAX_RANK, BAD_DIMENSION)
    if (view%fault /= NO_FAULT) return
    view%rank = first%rank + rank(array)
    offset = transfer(first%data, offset) - &
             transfer(tally_fortran_layout(array, size, view%strides(first%rank + 1:)), offset)
    view%lower(first%rank + 1:view%rank) = 1
    view%extent(first%rank + 1:view%rank) = true_extent(shape(array, c_int64_t))
    view = checked(view, is_sized(array), UNSIZED)
    view = checked(view, 0 <= offset .and. offset < size, NOT_FIRST)
  end function

  type(tally_error) function find_storage(array, what, address, bytes) result(error)
    type(*), intent(in), target :: array(..)
    character(len=*), intent(in) :: what
    type(c_ptr), intent(out) :: address
    integer(c_int64_t), intent(out) :: bytes
    integer(c_int64_t) :: extent(rank(array)), strides(rank(array))
    logical :: packed
    integer :: d
    address = tally_fortran_layout(array, bytes, strides)
    extent = true_extent(shape(array, c_int64_t))
    packed = .true.
    do d = 1, rank(array)
      packed = packed .and. (extent(d) == 1 .or. strides(d) == bytes)
      bytes = bytes*extent(d)
    end do
    error = tally_error()
    if (.not. is_sized(array) .or. (bytes /= 0 .and. .not. packed)) &
      error = refusal(what//" must be contiguous, of a known size")
  end function
end module

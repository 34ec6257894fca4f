! Compares each constant, size and offset with the C compiler's. generate.py lists them.
program layouts
  use tally_c
  implicit none
  interface
    integer(c_int64_t) function in_c(number) bind(C)
      import
      integer(c_int), value :: number
    end function
  end interface
  integer :: compared = 0

  include "layouts.inc"
  if (compared == 0) error stop "nothing was compared"
  print "(i0, a)", compared, " constants, sizes and offsets agree"

contains

  subroutine compare(number, what, in_fortran)
    integer, intent(in) :: number
    character(len=*), intent(in) :: what
    integer(c_int64_t), intent(in) :: in_fortran
    if (in_fortran /= in_c(number)) error stop what//" differs in Fortran"
    compared = compared + 1
  end subroutine

  integer(c_int64_t) function distance(member, whole)
    type(c_ptr), intent(in) :: member, whole
    distance = transfer(member, distance) - transfer(whole, distance)
  end function
end program

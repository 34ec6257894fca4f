! Errors, and the strings and flags that cross into C.
module tally_part_errors
  use tally_c
  implicit none

  ! What every function that can fail returns.
  type :: tally_error
    integer :: status = TALLY_OK
    integer :: line = 0, column = 0 ! in the plan's text, from 1
    character(len=500) :: message = ""
  end type

contains

  type(tally_error) function outcome(status, failure)
    integer(c_int), intent(in) :: status
    type(c_tally_error), intent(in) :: failure
    outcome = tally_error()
    if (status == TALLY_OK) return
    outcome = tally_error(status, failure%line, failure%column)
    outcome%message = transfer(failure%message, outcome%message)
    outcome%message(index(outcome%message, c_null_char):) = ""
  end function

  ! Each # in the message stands for the next of the numbers.
  type(tally_error) function refusal(message, numbers)
    character(len=*), intent(in) :: message
    integer(c_int64_t), intent(in), optional :: numbers(:)
    character(len=20) :: digits
    integer :: n, at
    refusal = tally_error(TALLY_ERROR_ARGUMENT, message=message)
    if (.not. present(numbers)) return
    do n = 1, size(numbers)
      write (digits, "(i0)") numbers(n)
      at = index(refusal%message, "#")
      refusal%message = refusal%message(:at - 1)//trim(digits)//refusal%message(at + 1:)
    end do
  end function

  type(tally_error) function check_count(what, given, wanted)
    character(len=*), intent(in) :: what
    integer, intent(in) :: given, wanted
    check_count = tally_error()
    if (given /= wanted) check_count = refusal("`"//what//"` has # elements, and needs #", &
                                               int([given, wanted], c_int64_t))
  end function

  type(tally_error) function check_allocation(status)
    integer, intent(in) :: status
    check_allocation = tally_error()
    if (status /= 0) check_allocation = tally_error(TALLY_ERROR_MEMORY, message="out of memory")
  end function

  ! `terminated` is longer than `text` without its trailing blanks.
  pure subroutine terminate(text, terminated)
    character(len=*), intent(in) :: text
    character(len=*, kind=c_char), intent(out) :: terminated
    terminated = text
    terminated(len_trim(text) + 1:) = c_null_char
  end subroutine

  subroutine copy_string(address, text)
    type(c_ptr), intent(in) :: address
    character(len=:), allocatable, intent(out) :: text
    interface
      integer(c_size_t) function strlen(string) bind(C)
        import
        type(c_ptr), value :: string
      end function
    end interface
    character(kind=c_char), pointer :: characters(:)
    call c_f_pointer(address, characters, [strlen(address)])
    allocate (character(len=size(characters)) :: text)
    text(:) = transfer(characters, text)
  end subroutine

  pure integer(c_int32_t) function flag(option)
    logical, intent(in), optional :: option
    flag = 0
    if (present(option)) flag = merge(1, 0, option)
  end function

  pure integer function given_or(option, default)
    integer, intent(in), optional :: option
    integer, intent(in) :: default
    given_or = default
    if (present(option)) given_or = option
  end function
end module

! What the tests share. The first failure ends the program.
module checks
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use tally
  implicit none

  type(tally_context) :: context

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(len=*), intent(in) :: what
    if (.not. condition) error stop "failed: "//what
  end subroutine

  subroutine ok(error)
    type(tally_error), intent(in) :: error
    call expect(error%status == TALLY_OK, trim(error%message))
  end subroutine

  subroutine refused(error, words)
    type(tally_error), intent(in) :: error
    character(len=*), intent(in) :: words
    call expect(error%status /= TALLY_OK .and. index(error%message, words) > 0, &
                "expected '"//words//"' in '"//trim(error%message)//"'")
  end subroutine

  ! A new one, in the current folder.
  function scratch_folder() result(folder)
    character(len=:), allocatable :: folder
    interface
      type(c_ptr) function mkdtemp(template) bind(C)
        import
        character(kind=c_char), intent(inout) :: template(*)
      end function
    end interface
    folder = "scratch-XXXXXX"//c_null_char
    call expect(c_associated(mkdtemp(folder)), "a scratch folder")
    folder = folder(:len(folder) - 1)
  end function

  subroutine remove_folder(folder)
    character(len=*), intent(in) :: folder
    call execute_command_line("rm -r "//folder)
  end subroutine

  subroutine write_lines(path, lines)
    character(len=*), intent(in) :: path, lines(:)
    integer :: unit, n
    open (newunit=unit, file=path, action="write")
    write (unit, "(a)") (trim(lines(n)), n=1, size(lines))
    close (unit)
  end subroutine

  subroutine expect_lines(path, lines)
    character(len=*), intent(in) :: path, lines(:)
    character(len=200) :: line
    integer :: unit, n, status
    open (newunit=unit, file=path, action="read")
    do n = 1, size(lines)
      read (unit, "(a)") line
      call expect(line == lines(n), path//" has "//trim(line)//", not "//trim(lines(n)))
    end do
    read (unit, "(a)", iostat=status) line
    call expect(status < 0, path//" has too many lines")
    close (unit)
  end subroutine

  ! One column, called x.
  type(tally_schema) function schema_of(type, ndims)
    integer, intent(in) :: type, ndims
    schema_of = tally_schema([tally_column("x", type)], ndims)
  end function

  subroutine one_block(schema, views, blocks)
    type(tally_schema), intent(in) :: schema
    type(tally_view), intent(in) :: views(:)
    type(tally_blocks), intent(inout) :: blocks
    call tally_blocks_destroy(blocks)
    call ok(tally_blocks_create(schema, blocks))
    call ok(tally_blocks_add(blocks, views))
  end subroutine

  ! The outputs `s` and `p` of a plan.
  subroutine evaluate(schema, text, blocks, s, p)
    type(tally_schema), intent(in) :: schema
    character(len=*), intent(in) :: text
    type(tally_blocks), intent(in) :: blocks
    real(real64), intent(out) :: s
    type(tally_location), intent(out), optional :: p
    type(tally_plan) :: plan
    type(tally_result) :: result
    call ok(tally_plan_create(schema, text, plan))
    call ok(tally_result_create(plan, result))
    call ok(tally_reduce(context, blocks, result))
    call ok(tally_result_read(result, "s", s))
    if (present(p)) call ok(tally_result_read(result, "p", p))
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
  end subroutine
end module

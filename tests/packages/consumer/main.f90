! main.c, in Fortran.
program simulation
  use tally
  implicit none
  double precision, target :: x(0:199999)
  double precision :: total
  type(tally_schema) :: schema
  type(tally_plan) :: plan
  type(tally_blocks) :: blocks
  type(tally_context) :: context
  type(tally_result) :: result
  type(tally_context_info) :: info
  type(tally_statistics) :: statistics
  integer :: i

  !$omp parallel do
  do i = 0, ubound(x, 1)
    x(i) = mod(i, 3)
  end do
  schema%columns = [tally_column("x")]
  call check(tally_plan_create(schema, "total = sum(x)", plan))
  call check(tally_blocks_create(schema, blocks))
  call check(tally_blocks_add(blocks, [tally_view(x)]))
  call check(tally_context_create(context))
  call check(tally_result_create(plan, result))
  call check(tally_reduce(context, blocks, result))
  call check(tally_result_read(result, "total", total))
  call check(tally_context_describe(context, info))
  call check(tally_context_statistics(context, statistics))
  print "(*(g0))", nint(total), " on ", trim(info%target), ", device calls ", &
    statistics%device_calls, "; libomp ", holds("/libomp"), ", libLLVM ", holds("/libLLVM")

contains

  subroutine check(error)
    type(tally_error), intent(in) :: error
    if (error%status /= TALLY_OK) error stop error%message
  end subroutine

  function holds(library) result(answer)
    character(len=*), intent(in) :: library
    character(len=:), allocatable :: answer
    character(len=4096) :: line
    integer :: maps, status
    answer = "no"
    open (newunit=maps, file="/proc/self/maps", action="read")
    do
      read (maps, "(a)", iostat=status) line
      if (status /= 0) exit
      if (index(line, library) > 0) answer = "yes"
    end do
    close (maps)
  end function
end program

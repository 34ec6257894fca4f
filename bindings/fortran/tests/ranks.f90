! The module tally_mpi, on two ranks.
program ranks
  use checks
  use mpi_f08
  use tally_mpi
  implicit none
  type(MPI_Comm) :: reversed
  type(tally_blocks) :: blocks
  type(tally_plan) :: plan
  type(tally_result) :: result
  type(tally_mpi_request) :: request
  type(tally_error) :: error
  integer, target :: x(2)
  integer :: rank
  logical :: done

  ! Not the world's handle, which is 0 in some libraries and so could be right by accident.
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed)
  call MPI_Comm_rank(reversed, rank)
  x = 10**rank
  call ok(tally_mpi_context_create(reversed%MPI_VAL, context, "cpu"))
  call one_block(schema_of(TALLY_I32, 1), [tally_view(x)], blocks)
  call ok(tally_plan_create(schema_of(TALLY_I32, 1), "s = sum(x)", plan))
  call ok(tally_result_create(plan, result))

  call ok(tally_mpi_allreduce(result, reversed%MPI_VAL, tally_reduce(context, blocks, result)))
  call expect_total(22)
  call ok(tally_mpi_reduce(result, 1, reversed%MPI_VAL))
  call expect_total(merge(44, 22, rank == 1))

  if (rank == 1) error = tally_error(TALLY_ERROR_CALLBACK, message="no table")
  error = tally_mpi_allreduce(result, reversed%MPI_VAL, local=error)
  call refused(error, "no table")
  call expect(error%status == merge(TALLY_ERROR_CALLBACK, TALLY_ERROR_MPI, rank == 1), "a status")

  call ok(tally_mpi_request_create(reversed%MPI_VAL, request))
  call ok(tally_mpi_iallreduce(result, request))
  call ok(tally_mpi_wait(request))
  call expect_total(66)
  call ok(tally_mpi_iallreduce(result, request))
  done = .false.
  do while (.not. done)
    call ok(tally_mpi_test(request, done))
  end do
  call expect_total(132)

  ! The median of 1, 1, 10 and 10 is 1, which the second rank cannot know alone.
  call tally_result_destroy(result)
  call tally_plan_destroy(plan)
  call ok(tally_plan_create(schema_of(TALLY_I32, 1), "s = sum(x where x > median(x))", plan))
  call ok(tally_result_create(plan, result))
  call ok(tally_mpi_run(context, blocks, result, reversed%MPI_VAL))
  call expect_total(20)
  if (rank == 0) error = tally_mpi_run(context, blocks, result, reversed%MPI_VAL)
  if (rank == 1) error = tally_mpi_run(context, blocks, result, reversed%MPI_VAL, [tally_value(1)])
  call refused(error, "`params` has 1 elements")

  call record_together()

  call tally_mpi_request_destroy(request)
  call tally_result_destroy(result)
  call tally_plan_destroy(plan)
  call tally_blocks_destroy(blocks)
  call tally_context_destroy(context)
  call MPI_Comm_free(reversed)
  call MPI_Finalize()

contains

  ! Only rank 0 knows the folder's name.
  subroutine record_together()
    type(tally_recorder) :: recorder
    character(len=:), allocatable :: folder
    folder = "unused"
    if (rank == 0) folder = scratch_folder()
    if (rank == 0) call write_lines(folder//"/plan", ["s = sum(x)"])
    call ok(tally_mpi_recorder_open(reversed%MPI_VAL, schema_of(TALLY_I32, 1), folder//"/plan", &
                                    folder, recorder))
    call ok(tally_recorder_record(recorder, blocks, 1, 0.5d0))
    if (rank == 0) error = tally_recorder_record(recorder, blocks, 2, 1d0)
    if (rank == 1) error = tally_recorder_record(recorder, blocks, 2, 1d0, [tally_value(1)])
    call refused(error, trim(merge("rank 1 failed", "`params` has ", rank == 0)))
    call tally_recorder_close(recorder)
    if (rank /= 0) return
    call expect_lines(folder//"/single-values.csv", ["step,time,s", "1,0.5,22   "])
    call remove_folder(folder)
  end subroutine

  subroutine expect_total(expected)
    integer, intent(in) :: expected
    integer :: total
    call ok(tally_result_read(result, "s", total))
    call expect(total == expected, "the total of the ranks")
  end subroutine
end program

! Tally across MPI ranks, with the contracts of tally_mpi.h.
!
! `comm` is a handle of the module `mpi`, or the MPI_VAL of one from `mpi_f08`. `local` is the
! outcome of this rank's own work. Pass it on: to return early would leave the others waiting.
module tally_mpi
  use tally_part_mpi
  use tally_part_recorders
  implicit none
  private
  public :: tally_mpi_context_create, tally_mpi_allreduce, tally_mpi_reduce, tally_mpi_request, &
            tally_mpi_request_create, tally_mpi_request_destroy, tally_mpi_iallreduce, &
            tally_mpi_test, tally_mpi_wait, tally_mpi_run, tally_mpi_recorder_open

  type :: tally_mpi_request
    type(c_ptr) :: handle = c_null_ptr
  end type

contains

  type(tally_error) function tally_mpi_context_create(comm, context, target, threads, &
                                                      bind_threads, isa, tile, workspace_limit, &
                                                      stream_bytes, wait, stream) result(error)
    integer, intent(in) :: comm
    type(tally_context), intent(inout) :: context
    character(len=*), intent(in), optional :: target, isa
    integer, intent(in), optional :: threads, tile, wait
    logical, intent(in), optional :: bind_threads
    integer(c_int64_t), intent(in), optional :: workspace_limit, stream_bytes
    type(c_ptr), intent(in), optional :: stream
    type(translated_choice), target :: choice
    type(c_tally_error) :: failure
    call translate_choice(choice, target, threads, bind_threads, isa, tile, workspace_limit, &
                          stream_bytes, wait, stream)
    error = outcome(tally_fortran_mpi_context_create(comm, choice%target, choice%options, &
                                                     context%handle, failure), failure)
  end function

  type(c_tally_error) function in_c(local)
    type(tally_error), intent(in), optional :: local
    character(len=len(local%message), kind=c_char) :: message
    in_c = c_tally_error()
    if (.not. present(local)) return
    call terminate(local%message(:len(message) - 1), message)
    in_c = c_tally_error(local%status, local%line, local%column)
    in_c%message = transfer(message, in_c%message)
  end function

  type(tally_error) function tally_mpi_allreduce(result, comm, local) result(error)
    type(tally_result), intent(inout) :: result
    integer, intent(in) :: comm
    type(tally_error), intent(in), optional :: local
    type(c_tally_error) :: failure
    failure = in_c(local)
    error = outcome(tally_fortran_mpi_allreduce(result%handle, failure%status, comm, failure), &
                    failure)
  end function

  type(tally_error) function tally_mpi_reduce(result, root, comm, local) result(error)
    type(tally_result), intent(inout) :: result
    integer, intent(in) :: root, comm
    type(tally_error), intent(in), optional :: local
    type(c_tally_error) :: failure
    failure = in_c(local)
    error = outcome(tally_fortran_mpi_reduce(result%handle, failure%status, root, comm, failure), &
                    failure)
  end function

  type(tally_error) function tally_mpi_run(context, blocks, result, comm, params) result(error)
    type(tally_context), intent(in) :: context
    type(tally_blocks), intent(in) :: blocks
    type(tally_result), intent(inout) :: result
    integer, intent(in) :: comm
    type(tally_value), intent(in), optional :: params(:)
    type(c_tally_value), target :: room(result%nparams)
    type(translated_array), target :: held(result%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_error) :: failure
    type(tally_error) :: local
    local = take_values(params, "params", room, values, held)
    if (local%status == TALLY_OK) then
      error = outcome(tally_fortran_mpi_run(context%handle, blocks%handle, values, result%handle, &
                                            comm, failure), failure)
    else ! The other ranks are waiting to merge their first pass.
      call tally_result_reset(result)
      error = tally_mpi_allreduce(result, comm, local)
    end if
  end function

  type(tally_error) function tally_mpi_recorder_open(comm, schema, file, folder, recorder, every, &
                                                     average, start, run, excerpt, context, axes, &
                                                     exact, drop_keys) result(error)
    integer, intent(in) :: comm
    type(tally_schema), intent(in) :: schema
    character(len=*), intent(in) :: file, folder
    type(tally_recorder), intent(inout) :: recorder
    integer, intent(in), optional :: every, average, start
    character(len=*), intent(in), optional :: run
    type(tally_excerpt), intent(in), optional :: excerpt
    type(tally_context), intent(in), optional :: context
    type(tally_axis), intent(in), optional :: axes(:)
    logical, intent(in), optional :: exact, drop_keys
    type(translated_recording), target :: given
    type(c_tally_schema), pointer :: c_schema
    type(c_tally_error) :: failure
    type(tally_error) :: local
    local = translate_recording(given, schema, every, average, start, run, excerpt, context, axes, &
                                exact, drop_keys)
    ! After a failure it goes on without a schema, so that the other ranks fail with this one.
    c_schema => null()
    if (local%status == TALLY_OK) c_schema => given%schema%schema
    error = outcome(tally_fortran_mpi_recorder_open(comm, c_schema, trim(file)//c_null_char, &
                                                    trim(folder)//c_null_char, given%options, &
                                                    recorder%handle, failure), failure)
    if (local%status /= TALLY_OK) error = local
    if (error%status == TALLY_OK) recorder%nparams = given%schema%schema%nparams
  end function

  type(tally_error) function tally_mpi_request_create(comm, request) result(error)
    integer, intent(in) :: comm
    type(tally_mpi_request), intent(inout) :: request
    type(c_tally_error) :: failure
    error = outcome(tally_fortran_mpi_request_create(comm, request%handle, failure), failure)
  end function

  impure elemental subroutine tally_mpi_request_destroy(request)
    type(tally_mpi_request), intent(inout) :: request
    call c_tally_mpi_request_destroy(request%handle)
    request = tally_mpi_request()
  end subroutine

  type(tally_error) function tally_mpi_iallreduce(result, request, local) result(error)
    type(tally_result), intent(inout) :: result
    type(tally_mpi_request), intent(inout) :: request
    type(tally_error), intent(in), optional :: local
    type(c_tally_error) :: failure
    failure = in_c(local)
    error = outcome(c_tally_mpi_iallreduce(result%handle, failure%status, request%handle, &
                                           failure), failure)
  end function

  type(tally_error) function tally_mpi_test(request, done) result(error)
    type(tally_mpi_request), intent(inout) :: request
    logical, intent(out) :: done
    integer(c_int32_t) :: c_done
    type(c_tally_error) :: failure
    c_done = 0
    error = outcome(c_tally_mpi_test(request%handle, c_done, failure), failure)
    done = c_done /= 0
  end function

  type(tally_error) function tally_mpi_wait(request) result(error)
    type(tally_mpi_request), intent(inout) :: request
    type(c_tally_error) :: failure
    error = outcome(c_tally_mpi_wait(request%handle, failure), failure)
  end function
end module

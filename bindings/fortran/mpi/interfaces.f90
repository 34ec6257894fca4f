! tally_mpi.h, through communicators.c where there is a communicator.
module tally_part_mpi
  use tally_c
  implicit none

  interface
    integer(c_int) function tally_fortran_mpi_context_create(comm, target, options, context, &
                                                             error) bind(C)
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: target(*)
      type(c_tally_context_options), intent(in) :: options
      type(c_ptr), intent(inout) :: context
      type(c_tally_error), intent(inout) :: error
    end function
    integer(c_int) function tally_fortran_mpi_allreduce(result, local, comm, error) bind(C)
      import
      type(c_ptr), value :: result
      integer(c_int), value :: local, comm
      type(c_tally_error), intent(inout) :: error
    end function
    integer(c_int) function tally_fortran_mpi_reduce(result, local, root, comm, error) bind(C)
      import
      type(c_ptr), value :: result
      integer(c_int), value :: local, root, comm
      type(c_tally_error), intent(inout) :: error
    end function
    integer(c_int) function tally_fortran_mpi_run(context, blocks, params, result, comm, error) &
      bind(C)
      import
      type(c_ptr), value :: context, blocks, result
      type(c_tally_value), intent(in), optional :: params(*)
      integer(c_int), value :: comm
      type(c_tally_error), intent(inout) :: error
    end function
    integer(c_int) function tally_fortran_mpi_recorder_open(comm, schema, file, folder, options, &
                                                            recorder, error) bind(C)
      import
      integer(c_int), value :: comm
      type(c_tally_schema), intent(in), optional :: schema
      character(kind=c_char), intent(in) :: file(*), folder(*)
      type(c_tally_recorder_options), intent(in) :: options
      type(c_ptr), intent(inout) :: recorder
      type(c_tally_error), intent(inout) :: error
    end function
    integer(c_int) function tally_fortran_mpi_request_create(comm, request, error) bind(C)
      import
      integer(c_int), value :: comm
      type(c_ptr), intent(inout) :: request
      type(c_tally_error), intent(inout) :: error
    end function
    subroutine c_tally_mpi_request_destroy(request) bind(C, name="tally_mpi_request_destroy")
      import
      type(c_ptr), value :: request
    end subroutine
    integer(c_int) function c_tally_mpi_iallreduce(result, local, request, error) &
      bind(C, name="tally_mpi_iallreduce")
      import
      type(c_ptr), value :: result, request
      integer(c_int), value :: local
      type(c_tally_error), intent(inout) :: error
    end function
    integer(c_int) function c_tally_mpi_test(request, done, error) bind(C, name="tally_mpi_test")
      import
      type(c_ptr), value :: request
      integer(c_int32_t), intent(inout) :: done
      type(c_tally_error), intent(inout) :: error
    end function
    integer(c_int) function c_tally_mpi_wait(request, error) bind(C, name="tally_mpi_wait")
      import
      type(c_ptr), value :: request
      type(c_tally_error), intent(inout) :: error
    end function
  end interface
end module

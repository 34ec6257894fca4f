! Written by generate.py from tally/recorder.h, which has the contracts.
module tally_c_recorder
  use, intrinsic :: iso_c_binding
  use tally_c_core
  use tally_c_tables
  implicit none

  integer(c_int), parameter :: TALLY_NEW_RUN = 0
  integer(c_int), parameter :: TALLY_RESTART = 1
  integer(c_int), parameter :: TALLY_REPLACE = 2

  type, bind(C) :: c_tally_excerpt
    type(c_ptr) :: begin = c_null_ptr
    type(c_ptr) :: end = c_null_ptr
    type(c_ptr) :: text = c_null_ptr
    integer(c_int32_t) :: line = 0
    integer(c_int32_t) :: column = 0
    type(c_ptr) :: appended = c_null_ptr
    integer(c_int64_t) :: reserved(4) = 0
  end type

  type, bind(C) :: c_tally_recorder_options
    integer(c_int64_t) :: every = 0
    integer(c_int64_t) :: average = 0
    integer(c_int) :: start = 0
    type(c_ptr) :: run = c_null_ptr
    type(c_tally_excerpt) :: excerpt = c_tally_excerpt()
    type(c_ptr) :: plan = c_null_ptr
    type(c_ptr) :: axes = c_null_ptr
    type(c_ptr) :: context = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  interface
    function c_tally_plan_load(schema, file, excerpt, options, plan, error) &
        bind(C,name="tally_plan_load")
      import
      type(c_tally_schema), intent(in), optional :: schema
      character(kind=c_char), intent(in), optional :: file(*)
      type(c_tally_excerpt), intent(in), optional :: excerpt
      type(c_tally_plan_options), intent(in), optional :: options
      type(c_ptr), intent(inout) :: plan
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_plan_load
    end function
    function c_tally_recorder_open(schema, file, folder, options, recorder, error) &
        bind(C,name="tally_recorder_open")
      import
      type(c_tally_schema), intent(in), optional :: schema
      character(kind=c_char), intent(in), optional :: file(*)
      character(kind=c_char), intent(in), optional :: folder(*)
      type(c_tally_recorder_options), intent(in), optional :: options
      type(c_ptr), intent(inout) :: recorder
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_recorder_open
    end function
    subroutine c_tally_recorder_close(recorder) bind(C,name="tally_recorder_close")
      import
      type(c_ptr), value :: recorder
    end subroutine
    function c_tally_recorder_record(recorder, blocks, params, step, time, error) &
        bind(C,name="tally_recorder_record")
      import
      type(c_ptr), value :: recorder
      type(c_ptr), value :: blocks
      type(c_tally_value), intent(in), optional :: params(*)
      integer(c_int64_t), value :: step
      real(c_double), value :: time
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_recorder_record
    end function
    function c_tally_recorder_due(recorder, step) bind(C,name="tally_recorder_due")
      import
      type(c_ptr), value :: recorder
      integer(c_int64_t), value :: step
      integer(c_int32_t) :: c_tally_recorder_due
    end function
    function c_tally_recorder_checkpoint(recorder, error) bind(C,name="tally_recorder_checkpoint")
      import
      type(c_ptr), value :: recorder
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_recorder_checkpoint
    end function
    function c_tally_recorder_result(recorder) bind(C,name="tally_recorder_result")
      import
      type(c_ptr), value :: recorder
      type(c_ptr) :: c_tally_recorder_result
    end function
  end interface
end module

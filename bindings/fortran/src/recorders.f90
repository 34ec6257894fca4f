! Plans in files, and the recorder.
module tally_part_recorders
  use tally_part_reductions
  implicit none

  ! Where a plan is in its file. What is left unallocated is NULL in C.
  type :: tally_excerpt
    character(len=:), allocatable :: begin, end, text
    integer :: line = 0, column = 0
    character(len=:), allocatable :: appended
  end type

  type :: tally_recorder
    type(c_ptr) :: handle = c_null_ptr
    integer :: nparams = 0
  end type

  type :: c_string
    character(len=:, kind=c_char), allocatable :: text
  end type

  ! The arguments of tally_recorder_open for C, with what they point to.
  type :: translated_recording
    type(translated_schema) :: schema
    type(c_tally_recorder_options) :: options
    type(c_tally_plan_options) :: plan
    type(c_tally_axes) :: axes
    type(c_string) :: run, excerpt(4)
  end type

  interface tally_recorder_record
    module procedure record_step, record_wide_step
  end interface
  interface tally_recorder_due
    module procedure step_is_due, wide_step_is_due
  end interface

contains

  type(c_ptr) function keep_string(text, kept)
    character(len=*), intent(in), optional :: text
    type(c_string), intent(inout), target :: kept
    keep_string = c_null_ptr
    if (.not. present(text)) return
    kept%text = trim(text)//c_null_char
    keep_string = c_loc(kept%text)
  end function

  type(c_tally_excerpt) function translate_excerpt(excerpt, kept) result(to)
    type(tally_excerpt), intent(in), optional :: excerpt
    type(c_string), intent(inout), target :: kept(4)
    to = c_tally_excerpt()
    if (.not. present(excerpt)) return
    if (allocated(excerpt%begin)) to%begin = keep_string(excerpt%begin, kept(1))
    if (allocated(excerpt%end)) to%end = keep_string(excerpt%end, kept(2))
    if (allocated(excerpt%text)) to%text = keep_string(excerpt%text, kept(3))
    if (allocated(excerpt%appended)) to%appended = keep_string(excerpt%appended, kept(4))
    to%line = excerpt%line
    to%column = excerpt%column
  end function

  type(tally_error) function tally_plan_load(schema, file, plan, excerpt, exact, drop_keys, &
                                             elementwise) result(error)
    type(tally_schema), intent(in) :: schema
    character(len=*), intent(in) :: file
    type(tally_plan), intent(inout) :: plan
    type(tally_excerpt), intent(in), optional :: excerpt
    logical, intent(in), optional :: exact, drop_keys, elementwise
    type(translated_schema), target :: translated
    type(c_string), target :: kept(4)
    type(c_tally_plan_options) :: options
    type(c_tally_error) :: failure
    options = c_tally_plan_options(exact=flag(exact), drop_keys=flag(drop_keys), &
                                   elementwise=flag(elementwise))
    error = translate(schema, translated)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_plan_load(translated%schema, trim(file)//c_null_char, &
                                      translate_excerpt(excerpt, kept), options, plan%handle, &
                                      failure), failure)
    if (error%status /= TALLY_OK) return
    plan%nparams = translated%schema%nparams
    plan%noutputs = tally_plan_output_count(plan)
  end function

  type(tally_error) function translate_recording(to, schema, every, average, start, run, excerpt, &
                                                 context, axes, exact, drop_keys) result(error)
    type(translated_recording), intent(out), target :: to
    type(tally_schema), intent(in) :: schema
    integer, intent(in), optional :: every, average, start
    character(len=*), intent(in), optional :: run
    type(tally_excerpt), intent(in), optional :: excerpt
    type(tally_context), intent(in), optional :: context
    type(tally_axis), intent(in), optional :: axes(:)
    logical, intent(in), optional :: exact, drop_keys
    associate (options => to%options)
      options%every = given_or(every, 0)
      options%average = given_or(average, 0)
      options%start = given_or(start, TALLY_NEW_RUN)
      options%run = keep_string(run, to%run)
      options%excerpt = translate_excerpt(excerpt, to%excerpt)
      options%plan = c_loc(to%plan)
      options%axes = c_loc(to%axes)
      if (present(context)) options%context = context%handle
    end associate
    to%plan = c_tally_plan_options(exact=flag(exact), drop_keys=flag(drop_keys))
    error = translate(schema, to%schema)
    if (error%status == TALLY_OK) error = translate_axes(axes, to%axes)
  end function

  type(tally_error) function tally_recorder_open(schema, file, folder, recorder, every, average, &
                                                 start, run, excerpt, context, axes, exact, &
                                                 drop_keys) result(error)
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
    type(c_tally_error) :: failure
    error = translate_recording(given, schema, every, average, start, run, excerpt, context, axes, &
                                exact, drop_keys)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_recorder_open(given%schema%schema, trim(file)//c_null_char, &
                                          trim(folder)//c_null_char, given%options, &
                                          recorder%handle, failure), failure)
    if (error%status == TALLY_OK) recorder%nparams = given%schema%schema%nparams
  end function

  impure elemental subroutine tally_recorder_close(recorder)
    type(tally_recorder), intent(inout) :: recorder
    call c_tally_recorder_close(recorder%handle)
    recorder = tally_recorder()
  end subroutine

  logical function wide_step_is_due(recorder, step)
    type(tally_recorder), intent(in) :: recorder
    integer(c_int64_t), intent(in) :: step
    wide_step_is_due = c_tally_recorder_due(recorder%handle, step) /= 0
  end function

  logical function step_is_due(recorder, step)
    type(tally_recorder), intent(in) :: recorder
    integer(c_int32_t), intent(in) :: step
    step_is_due = wide_step_is_due(recorder, int(step, c_int64_t))
  end function

  type(tally_error) function record_wide_step(recorder, blocks, step, time, params) result(error)
    type(tally_recorder), intent(inout) :: recorder
    type(tally_blocks), intent(in) :: blocks
    integer(c_int64_t), intent(in) :: step
    real(c_double), intent(in) :: time
    type(tally_value), intent(in), optional :: params(:)
    type(c_tally_value), target :: room(recorder%nparams)
    type(translated_array), target :: held(recorder%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_error) :: failure
    type(tally_error) :: local
    type(c_ptr) :: data
    local = take_values(params, "params", room, values, held)
    ! With bad parameters it goes on without blocks, so that any other ranks fail with this one.
    data = merge(blocks%handle, c_null_ptr, local%status == TALLY_OK)
    error = outcome(c_tally_recorder_record(recorder%handle, data, values, step, time, failure), &
                    failure)
    if (error%status /= TALLY_OK .and. local%status /= TALLY_OK) error = local
  end function

  type(tally_error) function record_step(recorder, blocks, step, time, params) result(error)
    type(tally_recorder), intent(inout) :: recorder
    type(tally_blocks), intent(in) :: blocks
    integer(c_int32_t), intent(in) :: step
    real(c_double), intent(in) :: time
    type(tally_value), intent(in), optional :: params(:)
    error = record_wide_step(recorder, blocks, int(step, c_int64_t), time, params)
  end function

  type(tally_error) function tally_recorder_checkpoint(recorder) result(error)
    type(tally_recorder), intent(inout) :: recorder
    type(c_tally_error) :: failure
    error = outcome(c_tally_recorder_checkpoint(recorder%handle, failure), failure)
  end function

  type(tally_result) function tally_recorder_result(recorder)
    type(tally_recorder), intent(in) :: recorder
    tally_recorder_result = tally_result(c_tally_recorder_result(recorder%handle), recorder%nparams)
  end function
end module

! Contexts, and memory on their targets.
module tally_part_contexts
  use tally_part_arrays
  implicit none

  type :: tally_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: tally_context_info
    character(len=:), allocatable :: target, fallback, device, isa
    integer :: threads = 0, memory = TALLY_HOST, wait = TALLY_WAIT_DEVICE
    type(c_ptr) :: stream = c_null_ptr
  end type

  ! A target and options for C, with what they point to.
  type :: translated_choice
    character(len=:, kind=c_char), allocatable :: target, isa
    type(c_tally_context_options) :: options
  end type

contains

  type(tally_error) function tally_context_create(context, target, threads, bind_threads, isa, &
                                                  tile, workspace_limit, stream_bytes, wait, &
                                                  stream) result(error)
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
    error = outcome(c_tally_context_create(choice%target, choice%options, context%handle, &
                                           failure), failure)
  end function

  subroutine translate_choice(choice, target, threads, bind_threads, isa, tile, workspace_limit, &
                              stream_bytes, wait, stream)
    type(translated_choice), intent(out), target :: choice
    character(len=*), intent(in), optional :: target, isa
    integer, intent(in), optional :: threads, tile, wait
    logical, intent(in), optional :: bind_threads
    integer(c_int64_t), intent(in), optional :: workspace_limit, stream_bytes
    type(c_ptr), intent(in), optional :: stream
    choice%target = "auto"//c_null_char
    if (present(target)) choice%target = trim(target)//c_null_char
    if (present(isa)) then
      choice%isa = trim(isa)//c_null_char
      choice%options%isa = c_loc(choice%isa)
    end if
    choice%options%threads = given_or(threads, 0)
    choice%options%bind_threads = flag(bind_threads)
    choice%options%tile = given_or(tile, 0)
    if (present(workspace_limit)) choice%options%workspace_limit = workspace_limit
    if (present(stream_bytes)) choice%options%stream_bytes = stream_bytes
    choice%options%wait = given_or(wait, TALLY_WAIT_DEVICE)
    if (present(stream)) choice%options%stream = stream
  end subroutine

  impure elemental subroutine tally_context_trim(context)
    type(tally_context), intent(in) :: context
    call c_tally_context_trim(context%handle)
  end subroutine

  impure elemental subroutine tally_context_destroy(context)
    type(tally_context), intent(inout) :: context
    call c_tally_context_destroy(context%handle)
    context = tally_context()
  end subroutine

  type(tally_error) function tally_context_describe(context, info) result(error)
    type(tally_context), intent(in) :: context
    type(tally_context_info), intent(inout) :: info
    type(c_tally_context_info) :: c_info
    type(c_tally_error) :: failure
    error = outcome(c_tally_context_describe(context%handle, c_info, failure), failure)
    if (error%status /= TALLY_OK) return
    call copy_string(c_info%target, info%target)
    call copy_string(c_info%fallback, info%fallback)
    call copy_string(c_info%device, info%device)
    call copy_string(c_info%isa, info%isa)
    info%threads = c_info%threads
    info%memory = c_info%memory
    info%wait = c_info%wait
    info%stream = c_info%stream
  end function

  type(tally_error) function tally_context_set_wait(context, wait, stream) result(error)
    type(tally_context), intent(in) :: context
    integer, intent(in) :: wait
    type(c_ptr), intent(in), optional :: stream
    type(c_ptr) :: handle
    type(c_tally_error) :: failure
    handle = c_null_ptr
    if (present(stream)) handle = stream
    error = outcome(c_tally_context_set_wait(context%handle, wait, handle, failure), failure)
  end function

  type(tally_error) function tally_context_wait(context) result(error)
    type(tally_context), intent(in) :: context
    type(c_tally_error) :: failure
    error = outcome(c_tally_context_wait(context%handle, failure), failure)
  end function

  type(tally_error) function tally_locate(context, memory, gpu) result(error)
    type(tally_context), intent(in) :: context
    type(c_ptr), intent(in) :: memory
    integer, intent(inout) :: gpu
    type(c_tally_error) :: failure
    error = outcome(c_tally_locate(context%handle, memory, gpu, failure), failure)
  end function

  type(tally_error) function tally_context_statistics(context, statistics) result(error)
    type(tally_context), intent(in) :: context
    type(c_tally_statistics), intent(inout) :: statistics
    type(c_tally_error) :: failure
    error = outcome(c_tally_context_statistics(context%handle, statistics, failure), failure)
  end function

  ! C_F_POINTER makes an array of the memory, for tally_view. On a device, do not touch it.
  type(tally_error) function tally_allocate(context, bytes, memory) result(error)
    type(tally_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: bytes
    type(c_ptr), intent(inout) :: memory
    type(c_tally_error) :: failure
    error = outcome(c_tally_allocate(context%handle, bytes, memory, failure), failure)
  end function

  subroutine tally_free(context, memory)
    type(tally_context), intent(in) :: context
    type(c_ptr), intent(inout) :: memory
    call c_tally_free(context%handle, memory)
    memory = c_null_ptr
  end subroutine

  ! Both copy as many bytes as `host` has, which is a contiguous array of any type.
  type(tally_error) function tally_copy_in(context, memory, host) result(error)
    type(tally_context), intent(in) :: context
    type(c_ptr), intent(in) :: memory
    type(*), intent(in), target :: host(..)
    type(c_ptr) :: address
    integer(c_int64_t) :: bytes
    type(c_tally_error) :: failure
    error = find_storage(host, "`host`", address, bytes)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_copy_in(context%handle, memory, address, bytes, failure), failure)
  end function

  type(tally_error) function tally_copy_out(context, host, memory) result(error)
    type(tally_context), intent(in) :: context
    type(*), intent(inout), target :: host(..)
    type(c_ptr), intent(in) :: memory
    type(c_ptr) :: address
    integer(c_int64_t) :: bytes
    type(c_tally_error) :: failure
    error = find_storage(host, "`host`", address, bytes)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_copy_out(context%handle, address, memory, bytes, failure), failure)
  end function
end module

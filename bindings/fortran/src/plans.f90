! Plans.
module tally_part_plans
  use tally_part_schemas
  implicit none

  type :: tally_plan
    type(c_ptr) :: handle = c_null_ptr
    integer :: nparams = 0, noutputs = 0
  end type

contains

  function tally_version() result(version)
    character(len=:), allocatable :: version
    call copy_string(c_tally_version(), version)
  end function

  type(tally_error) function tally_plan_create(schema, text, plan, outputs, exact, drop_keys, &
                                               elementwise) result(error)
    type(tally_schema), intent(in) :: schema
    character(len=*), intent(in) :: text
    type(tally_plan), intent(inout) :: plan
    character(len=*), intent(in), optional :: outputs(:)
    logical, intent(in), optional :: exact, drop_keys, elementwise
    type(translated_schema), target :: translated
    type(c_tally_plan_options) :: options
    options%exact = flag(exact)
    options%drop_keys = flag(drop_keys)
    options%elementwise = flag(elementwise)
    error = translate(schema, translated)
    if (error%status /= TALLY_OK) return
    if (index(text, c_null_char) /= 0) then
      error = refusal("the plan has a null character")
    else if (present(outputs)) then
      error = create(outputs)
    else
      error = create([character :: ])
    end if
    if (error%status /= TALLY_OK) return
    plan%nparams = translated%schema%nparams
    plan%noutputs = tally_plan_output_count(plan)
  contains
    type(tally_error) function create(selected)
      character(len=*), intent(in) :: selected(:)
      character(len=len(selected) + 1, kind=c_char), allocatable, target :: names(:)
      character(len=:, kind=c_char), allocatable :: c_text
      type(c_ptr), allocatable, target :: addresses(:)
      type(c_tally_error) :: failure
      integer :: n, status
      allocate (names(size(selected)), addresses(size(selected)), stat=status)
      if (status == 0) allocate (character(len=len_trim(text) + 1) :: c_text, stat=status)
      create = check_allocation(status)
      if (status /= 0) return
      call terminate(text, c_text)
      do n = 1, size(selected)
        call terminate(selected(n), names(n))
        addresses(n) = c_loc(names(n))
      end do
      options%noutputs = size(selected)
      if (size(selected) > 0) options%outputs = c_loc(addresses)
      create = outcome(c_tally_plan_create(translated%schema, c_text, options, plan%handle, &
                                           failure), failure)
    end function
  end function

  impure elemental subroutine tally_plan_destroy(plan)
    type(tally_plan), intent(inout) :: plan
    call c_tally_plan_destroy(plan%handle)
    plan = tally_plan()
  end subroutine

  integer function tally_plan_output_count(plan)
    type(tally_plan), intent(in) :: plan
    tally_plan_output_count = c_tally_plan_output_count(plan%handle)
  end function

  ! Outputs are numbered from 1.
  type(tally_error) function tally_plan_output(plan, number, name, kind) result(error)
    type(tally_plan), intent(in) :: plan
    integer, intent(in) :: number
    character(len=:), allocatable, intent(inout) :: name
    integer, intent(inout), optional :: kind
    type(c_tally_output) :: output
    type(c_tally_error) :: failure
    if (number < 1 .or. number > plan%noutputs) then
      error = refusal("there is no output #: the plan has #", &
                      int([number, plan%noutputs], c_int64_t))
      return
    end if
    error = outcome(c_tally_plan_output(plan%handle, number - 1, output, failure), failure)
    if (error%status /= TALLY_OK) return
    call copy_string(output%name, name)
    if (present(kind)) kind = output%kind
  end function

  ! How many ghost cells the plan reads in each dimension: of any column, or of one, from 1.
  type(tally_error) function tally_plan_reach(plan, below, above, column) result(error)
    type(tally_plan), intent(in) :: plan
    integer, intent(inout) :: below(:), above(:)
    integer, intent(in), optional :: column
    type(c_tally_ghosts) :: reach
    type(c_tally_error) :: failure
    if (max(size(below), size(above)) > TALLY_MAX_DIMS .or. given_or(column, 1) < 1) then
      error = refusal("there are at most # dimensions, and `column` counts from 1", &
                      [int(TALLY_MAX_DIMS, c_int64_t)])
      return
    end if
    error = outcome(c_tally_plan_reach(plan%handle, given_or(column, 0) - 1, reach, failure), &
                    failure)
    if (error%status /= TALLY_OK) return
    below = reach%below(:size(below))
    above = reach%above(:size(above))
  end function

  type(tally_error) function tally_preset(name, text) result(error)
    character(len=*), intent(in) :: name
    character(len=:), allocatable, intent(inout) :: text
    character(len=len_trim(name) + 1, kind=c_char) :: c_name
    type(c_ptr) :: address
    type(c_tally_error) :: failure
    call terminate(name, c_name)
    error = outcome(c_tally_preset(c_name, address, failure), failure)
    if (error%status == TALLY_OK) call copy_string(address, text)
  end function
end module

! Schemas, and the values of their parameters.
module tally_part_schemas
  use tally_part_views
  implicit none

  integer, parameter :: NAME_ROOM = 128 ! with the terminator

  type :: tally_column
    character(len=NAME_ROOM) :: name = ""
    integer :: type = TALLY_F64
    procedure(c_tally_fill), pointer, nopass :: fill => null() ! makes it a computed column
    type(c_ptr) :: user = c_null_ptr
  end type

  type :: tally_param
    character(len=NAME_ROOM) :: name = ""
    integer :: type = TALLY_F64
  end type

  type :: tally_schema
    type(tally_column), allocatable :: columns(:)
    integer :: ndims = 1
    type(tally_param), allocatable :: params(:), block_params(:)
  end type

  ! A schema for C, with what it points to.
  type :: translated_schema
    type(c_tally_schema) :: schema
    character(len=NAME_ROOM, kind=c_char), allocatable :: names(:)
    type(c_tally_column), allocatable :: columns(:)
    type(c_tally_param), allocatable :: params(:)
  end type

  ! A parameter's value, from a number of its declared kind, or from the view of an array.
  type :: tally_value
    type(c_tally_value) :: number
    logical :: is_array = .false.
    type(tally_view) :: view
    integer :: memory = TALLY_HOST
  end type
  interface tally_value
    module procedure value_of_f64, value_of_f32, value_of_i64, value_of_i32, value_of_view
  end interface

  ! An array parameter for C, with what it points to.
  type :: translated_array
    type(c_tally_array_param) :: array
    integer(c_int64_t) :: strides(TALLY_MAX_ARRAY_DIMS) = 0
  end type

contains

  elemental type(tally_value) function value_of_f64(number) result(value)
    real(c_double), intent(in) :: number
    value%number = c_tally_value(real=number)
  end function

  elemental type(tally_value) function value_of_f32(number) result(value)
    real(c_float), intent(in) :: number
    value%number = c_tally_value(real=number)
  end function

  elemental type(tally_value) function value_of_i64(number) result(value)
    integer(c_int64_t), intent(in) :: number
    value%number = c_tally_value(integer=number)
  end function

  elemental type(tally_value) function value_of_i32(number) result(value)
    integer(c_int32_t), intent(in) :: number
    value%number = c_tally_value(integer=number)
  end function

  ! The array's lower bounds are its origin.
  elemental type(tally_value) function value_of_view(view, memory) result(value)
    type(tally_view), intent(in) :: view
    integer, intent(in), optional :: memory
    value%is_array = .true.
    value%view = view
    if (present(memory)) value%memory = memory
  end function

  type(tally_error) function translate_array(value, to, number) result(error)
    type(tally_value), intent(in) :: value
    type(translated_array), intent(out), target :: to
    type(c_tally_value), intent(out) :: number
    integer, parameter :: DIMS = TALLY_MAX_ARRAY_DIMS
    associate (view => value%view)
      error = check_view(view, "an array parameter")
      if (error%status /= TALLY_OK) return
      if (view%rank < 1 .or. view%rank > DIMS .or. any(view%extent == UNBOUNDED)) &
        error = refusal("an array parameter needs bounds in each of 1 to 3 dimensions")
      to%strides = view%strides(:DIMS)
      to%array = c_tally_array_param(view%data, view%extent(:DIMS), view%lower(:DIMS), &
                                     c_loc(to%strides), value%memory, &
                                     view%type + view%rank*TALLY_ARRAY_1D)
    end associate
    number = c_tally_value_of_array(to%array)
  end function

  ! Copies values into `room`, and any arrays' descriptions into `held`.
  ! `taken` points there, or is null, which C then receives as NULL.
  type(tally_error) function take_values(values, what, room, taken, held) result(error)
    type(tally_value), intent(in), optional :: values(:)
    character(len=*), intent(in) :: what
    type(c_tally_value), intent(out), target, contiguous :: room(:)
    type(c_tally_value), intent(out), pointer, contiguous :: taken(:)
    type(translated_array), intent(out), target, optional :: held(:)
    integer :: n
    error = tally_error()
    taken => null()
    if (.not. present(values)) return
    error = check_count(what, size(values), size(room))
    if (error%status /= TALLY_OK .or. size(room) == 0) return
    do n = 1, size(values)
      room(n) = values(n)%number
      if (.not. values(n)%is_array) cycle
      error = refusal("`"//what//"` takes no arrays")
      if (present(held)) error = translate_array(values(n), held(n), room(n))
      if (error%status /= TALLY_OK) return
    end do
    taken => room
  end function

  type(tally_error) function translate(schema, to) result(error)
    type(tally_schema), intent(in) :: schema
    type(translated_schema), intent(out), target :: to
    integer :: n, status
    associate (c => to%schema)
      c%ndims = schema%ndims
      if (allocated(schema%columns)) c%ncolumns = size(schema%columns)
      if (allocated(schema%params)) c%nparams = size(schema%params)
      if (allocated(schema%block_params)) c%nblock_params = size(schema%block_params)
      ! With one to spare, so that even an empty list has an address.
      allocate (to%columns(c%ncolumns + 1), to%params(c%nparams + c%nblock_params + 1), &
                to%names(c%ncolumns + c%nparams + c%nblock_params), stat=status)
      error = check_allocation(status)
      if (error%status /= TALLY_OK) return
      c%columns = c_loc(to%columns)
      c%params = c_loc(to%params)
      c%block_params = c_loc(to%params(c%nparams + 1))

      do n = 1, c%ncolumns
        associate (column => schema%columns(lbound(schema%columns, 1) + n - 1))
          to%columns(n) = c_tally_column(keep(column%name, n), column%type, user=column%user)
          if (associated(column%fill)) to%columns(n)%fill = c_funloc(column%fill)
        end associate
      end do
      if (c%nparams > 0) call keep_params(schema%params, 0)
      if (c%nblock_params > 0) call keep_params(schema%block_params, c%nparams)
    end associate
  contains
    subroutine keep_params(params, before)
      type(tally_param), intent(in) :: params(:)
      integer, intent(in) :: before
      integer :: p
      do p = 1, size(params)
        to%params(before + p) = &
          c_tally_param(keep(params(p)%name, to%schema%ncolumns + before + p), params(p)%type)
      end do
    end subroutine

    type(c_ptr) function keep(name, number)
      character(len=NAME_ROOM), intent(in) :: name
      integer, intent(in) :: number
      if (len_trim(name) == NAME_ROOM) error = refusal("the name '"//name//"...' is too long")
      call terminate(name(:NAME_ROOM - 1), to%names(number))
      keep = c_loc(to%names(number))
    end function
  end function
end module

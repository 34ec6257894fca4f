! Lists of blocks. A block is a box of indices, which each of its views must cover.
module tally_part_blocks
  use tally_part_schemas
  use tally_part_arrays
  implicit none

  type :: tally_blocks
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int64_t), pointer :: count => null() ! which all copies of the handle share
    integer :: ndims = 0, ncolumns = 0, nparams = 0
    type(tally_column), allocatable :: columns(:)
  end type

  interface tally_blocks_add
    module procedure add_block, add_wide_block
  end interface

contains

  type(tally_error) function tally_blocks_create(schema, blocks, memory) result(error)
    type(tally_schema), intent(in) :: schema
    type(tally_blocks), intent(inout) :: blocks
    integer, intent(in), optional :: memory
    type(translated_schema), target :: translated
    type(tally_column), allocatable :: columns(:)
    integer(c_int64_t), pointer :: count
    type(c_tally_error) :: failure
    integer :: status
    error = translate(schema, translated)
    if (error%status /= TALLY_OK) return
    count => null()
    allocate (columns(translated%schema%ncolumns), stat=status)
    if (status == 0) allocate (count, source=0_c_int64_t, stat=status)
    error = check_allocation(status)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_blocks_create(translated%schema, given_or(memory, TALLY_HOST), &
                                          blocks%handle, failure), failure)
    if (error%status /= TALLY_OK) then
      deallocate (count)
      return
    end if
    if (size(columns) > 0) columns(:) = schema%columns
    call move_alloc(columns, blocks%columns)
    blocks%count => count
    blocks%ndims = max(1, schema%ndims)
    blocks%ncolumns = translated%schema%ncolumns
    blocks%nparams = translated%schema%nblock_params
  end function

  impure elemental subroutine tally_blocks_destroy(blocks)
    type(tally_blocks), intent(inout) :: blocks
    call c_tally_blocks_destroy(blocks%handle)
    if (associated(blocks%count)) deallocate (blocks%count)
    blocks = tally_blocks()
  end subroutine

  subroutine tally_blocks_clear(blocks)
    type(tally_blocks), intent(inout) :: blocks
    call c_tally_blocks_clear(blocks%handle)
    if (associated(blocks%count)) blocks%count = 0
  end subroutine

  pure integer(c_int64_t) function count_of(blocks)
    type(tally_blocks), intent(in) :: blocks
    count_of = 0
    if (associated(blocks%count)) count_of = blocks%count
  end function

  ! Without `lo` and `hi`, the box is the bounds that the views share. `id` defaults to the block's
  ! number in the list, from 1. Whatever a view has beyond the box is its ghost cells.
  type(tally_error) function add_block(blocks, views, lo, hi, id, params, refinement) result(error)
    type(tally_blocks), intent(inout) :: blocks
    type(tally_view), intent(in) :: views(:)
    integer, intent(in), optional :: lo(:), hi(:), id, refinement(:)
    type(tally_value), intent(in), optional :: params(:)
    integer(c_int64_t) :: first(blocks%ndims), last(blocks%ndims), wide_id
    wide_id = count_of(blocks) + 1
    if (present(id)) wide_id = id
    if (present(lo) .and. present(hi)) then
      error = add_wide_block(blocks, views, int(lo, c_int64_t), int(hi, c_int64_t), wide_id, &
                             params, refinement)
    else if (present(lo) .or. present(hi)) then
      error = refusal("`lo` and `hi` go together")
    else
      error = check_views(blocks, views)
      if (error%status == TALLY_OK) error = shared_bounds(views, first, last)
      if (error%status == TALLY_OK) &
        error = add_wide_block(blocks, views, first, last, wide_id, params, refinement)
    end if
  end function

  type(tally_error) function add_wide_block(blocks, views, lo, hi, id, params, refinement) &
    result(error)
    type(tally_blocks), intent(inout) :: blocks
    type(tally_view), intent(in), target :: views(:)
    integer(c_int64_t), intent(in) :: lo(:), hi(:)
    integer(c_int64_t), intent(in), optional :: id
    type(tally_value), intent(in), optional :: params(:)
    integer, intent(in), optional :: refinement(:)
    type(c_tally_view), target :: c_views(blocks%ncolumns + 1)
    type(c_tally_ghosts), target :: ghosts(blocks%ncolumns + 1)
    type(c_tally_mesh), target :: mesh
    type(c_tally_value), target :: room(blocks%nparams)
    type(translated_array), target :: held(blocks%nparams)
    type(c_tally_value), pointer, contiguous :: values(:)
    type(c_tally_block) :: block(1)
    type(c_tally_error) :: failure
    integer :: c
    error = check_views(blocks, views)
    if (error%status == TALLY_OK) error = check_count("lo", size(lo), blocks%ndims)
    if (error%status == TALLY_OK) error = check_count("hi", size(hi), blocks%ndims)
    if (error%status == TALLY_OK .and. present(refinement)) &
      error = check_count("refinement", size(refinement), blocks%ndims)
    if (error%status == TALLY_OK) error = take_values(params, "params", room, values, held)
    do c = 1, size(views)
      if (error%status /= TALLY_OK) return
      error = place(views(c), blocks%columns(c)%name, lo, hi, c_views(c))
      ghosts(c) = ghosts_of(views(c), blocks%columns(c), lo, hi)
    end do
    if (error%status /= TALLY_OK) return

    mesh = c_tally_mesh(c_loc(ghosts))
    if (present(refinement)) mesh%refinement(:blocks%ndims) = refinement
    block(1) = c_tally_block(id=blocks%count + 1, views=c_loc(c_views))
    block(1)%mesh = c_loc(mesh)
    block(1)%origin(:blocks%ndims) = lo
    block(1)%extent(:blocks%ndims) = merge(hi - lo + 1, 0_c_int64_t, hi >= lo)
    if (present(id)) block(1)%id = id
    if (associated(values)) block(1)%params = c_loc(values)
    error = outcome(c_tally_blocks_add(blocks%handle, block, 1_c_int64_t, failure), failure)
    if (error%status == TALLY_OK) blocks%count = blocks%count + 1
  end function

  type(tally_error) function check_views(blocks, views) result(error)
    type(tally_blocks), intent(in) :: blocks
    type(tally_view), intent(in) :: views(:)
    integer :: c
    error = check_count("views", size(views), blocks%ncolumns)
    if (.not. c_associated(blocks%handle)) error = refusal("the blocks have not been created")
    do c = 1, size(views)
      if (error%status /= TALLY_OK) return
      associate (view => views(c), column => blocks%columns(c))
        if (view%fault /= NO_FAULT) then
          error = check_view(view, "column '"//trim(column%name)//"'")
        else if (view%rank /= 0 .and. view%rank /= blocks%ndims) then
          error = refusal("column '"//trim(column%name)//"' has rank #, and the schema's "// &
                          "`ndims` is #", int([view%rank, blocks%ndims], c_int64_t))
        else if (.not. has_type(view, column)) then
          error = refusal("the array of column '"//trim(column%name)//"' is not of the type "// &
                          "that the schema declares")
        end if
      end associate
    end do
  end function

  ! Fortran holds an unsigned column in the integer of its size. A computed column's view is any.
  logical function has_type(view, column)
    type(tally_view), intent(in) :: view
    type(tally_column), intent(in) :: column
    integer, parameter :: unsigned(*) = [TALLY_U8, TALLY_U16, TALLY_U32, TALLY_U64]
    integer, parameter :: signed(*) = [TALLY_I8, TALLY_I16, TALLY_I32, TALLY_I64]
    has_type = view%type == column%type .or. view%type == UNTYPED .or. associated(column%fill) &
               .or. any(column%type == unsigned .and. view%type == signed)
  end function

  type(tally_error) function shared_bounds(views, lo, hi) result(error)
    type(tally_view), intent(in) :: views(:)
    integer(c_int64_t), intent(out) :: lo(:), hi(:)
    logical :: found, differ
    integer :: c, d
    error = tally_error()
    do d = 1, size(lo)
      found = .false.
      differ = .false.
      do c = 1, size(views)
        associate (lower => views(c)%lower(d), extent => views(c)%extent(d))
          if (views(c)%rank == 0 .or. extent == UNBOUNDED) cycle
          ! An empty dimension has no bounds to speak of.
          if (found) differ = differ .or. hi(d) - lo(d) + 1 /= extent .or. &
                              (lo(d) /= lower .and. extent > 0)
          lo(d) = lower
          hi(d) = lower + extent - 1
          found = .true.
        end associate
      end do
      if (found .and. .not. differ) cycle
      error = refusal("the views share no bounds in dimension #; give `lo` and `hi`", &
                      [int(d, c_int64_t)])
      return
    end do
  end function

  ! How far the view goes on around the box. One that repeats its values has no end.
  type(c_tally_ghosts) function ghosts_of(view, column, lo, hi) result(ghosts)
    type(tally_view), intent(in) :: view
    type(tally_column), intent(in) :: column
    integer(c_int64_t), intent(in) :: lo(:), hi(:)
    integer(c_int64_t), parameter :: most = TALLY_MAX_REACH
    integer :: d
    ghosts = c_tally_ghosts()
    if (any(hi < lo) .or. (view%rank == 0 .and. associated(column%fill))) return
    ghosts%below(:size(lo)) = TALLY_MAX_REACH
    ghosts%above(:size(lo)) = TALLY_MAX_REACH
    do d = 1, view%rank
      if (view%extent(d) == UNBOUNDED) cycle
      ghosts%below(d) = int(min(lo(d) - view%lower(d), most))
      ghosts%above(d) = int(min(view%lower(d) + view%extent(d) - 1 - hi(d), most))
    end do
  end function

  ! Makes C's view, which starts at `lo` and points into `view` for its strides.
  type(tally_error) function place(view, name, lo, hi, placed) result(error)
    type(tally_view), intent(in), target :: view
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: lo(:), hi(:)
    type(c_tally_view), intent(out) :: placed
    integer :: d
    error = tally_error()
    placed = as_input(view)
    if (any(hi < lo)) return
    do d = 1, view%rank
      if (.not. covers(view, d, lo(d), hi(d))) then
        error = refusal("column '"//trim(name)//"' has the bounds #:# in dimension #, and the "// &
                        "block needs #:#", [view%lower(d), view%lower(d) + view%extent(d) - 1, &
                                            int(d, c_int64_t), lo(d), hi(d)])
        return
      end if
      placed%data = moved(placed%data, (lo(d) - view%lower(d))*view%strides(d))
    end do
  end function
end module

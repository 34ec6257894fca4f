! Arrays, sections and bounds.
module test_views
  use checks
  implicit none

contains

  subroutine run_view_tests()
    call every_type()
    call unsigned_values()
    call sections_and_bounds()
    call empty_arrays()
    call components()
    call neighbours_and_broadcasts()
    call in_place()
    call mistakes()
  end subroutine

  subroutine expect_sum(view, type, total, top, what)
    type(tally_view), intent(in) :: view
    integer, intent(in) :: type, total, top(:)
    character(len=*), intent(in) :: what
    type(tally_blocks) :: blocks
    type(tally_location) :: p
    real(real64) :: s
    call one_block(schema_of(type, size(top)), [view], blocks)
    call evaluate(schema_of(type, size(top)), "s = sum(x); p = argmax(x)", blocks, s, p)
    call expect(s == total, "the sum of "//what)
    call expect(p%found .and. p%block_id == 1 .and. all(p%index(:size(top)) == top), &
                "the position in "//what)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine every_type()
    real(real32), target :: f32(3) = [1, 5, -2]
    integer(int8), target :: i8(3) = int([1, 5, -2], int8)
    integer(int16), target :: i16(3) = int([1, 5, -2], int16)
    integer(int32), target :: i32(3) = [1, 5, -2]
    integer(int64), target :: i64(3) = [1, 5, -2]
    logical, target :: mask(3) = [.false., .true., .true.]
    logical(c_bool), target :: bools(3) = [.false., .true., .true.]
    call expect_sum(tally_view(f32), TALLY_F32, 4, [2], "real32")
    call expect_sum(tally_view(i8), TALLY_I8, 4, [2], "int8")
    call expect_sum(tally_view(i8), TALLY_U8, 260, [3], "unsigned int8")
    call expect_sum(tally_view(i16), TALLY_I16, 4, [2], "int16")
    call expect_sum(tally_view(i32), TALLY_I32, 4, [2], "int32")
    call expect_sum(tally_view(i64), TALLY_I64, 4, [2], "int64")
    call expect_sum(tally_view(mask), TALLY_I32, 2, [2], "logical")
    call expect_sum(tally_view(bools), TALLY_I8, 2, [2], "c_bool")
  end subroutine

  ! Fortran holds a u64 in the bits of an int64, so 2^64 - 2 is -2.
  subroutine unsigned_values()
    integer(int64), target :: ids(3) = [1, -2, 5], top
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    call one_block(schema_of(TALLY_U64, 1), [tally_view(ids)], blocks)
    call ok(tally_plan_create(schema_of(TALLY_U64, 1), "s = max(x)", plan))
    call ok(tally_result_create(plan, result))
    call ok(tally_reduce(context, blocks, result))
    call refused(tally_result_read(result, "s", top), "unsigned")
    call ok(tally_result_read(result, "s", top, unsigned=.true.))
    call expect(top == -2, "an unsigned maximum")
    top = 0
    call ok(tally_reduce_into(context, plan, blocks, [tally_unsigned(tally_view(top))]))
    call expect(top == -2, "an unsigned maximum in an array")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine sections_and_bounds()
    real(real64), allocatable, target :: u(:, :, :), wide(:, :, :, :, :, :, :, :, :)
    real(real64), pointer :: moved(:, :)
    allocate (u(2, -3:2, 0:4), wide(2, 1, 2, 1, 2, 1, 2, 1, 0:1), source=1.0_real64)
    u(2, -1, 3) = 9
    wide(2, 1, 1, 1, 2, 1, 2, 1, 0) = 9
    moved(7:, 20:) => u(2, :, :)
    call expect_sum(tally_view(u), TALLY_F64, 68, [2, -1, 3], "an allocatable")
    call expect_sum(tally_view(u(2, 1:-3:-2, 1::2)), TALLY_F64, 14, [2, 2], "a section")
    call expect_sum(tally_view(moved), TALLY_F64, 38, [9, 23], "a pointer")
    call expect_sum(tally_slice(tally_view(u), 1, 2), TALLY_F64, 38, [-1, 3], "a first slice")
    call expect_sum(tally_slice(tally_view(u), 3, 3), TALLY_F64, 20, [2, -1], "a last slice")
    call expect_sum(tally_rebase(tally_view(u(2, :, 3)), [100]), TALLY_F64, 14, [102], "a rebase")
    call expect_sum(tally_slice(tally_view(wide), 1, 2), TALLY_F64, 24, [1, 1, 1, 2, 1, 2, 1, 0], &
                    "eight dimensions")
    call through_dummy(u)
  contains
    subroutine through_dummy(a)
      real(real64), intent(in), target :: a(0:, 10:, :)
      call expect_sum(tally_view(a), TALLY_F64, 68, [1, 12, 4], "a dummy argument")
    end subroutine
  end subroutine

  subroutine empty_arrays()
    complex(real64), target :: z(2)
    real(real64), allocatable, target :: a(:)
    type(tally_blocks) :: blocks
    integer :: n
    call ok(tally_blocks_create(schema_of(TALLY_F64, 1), blocks))
    do n = -2, 0
      allocate (a(n))
      call ok(tally_blocks_add(blocks, [tally_view(a)]))
      call refused(tally_blocks_add(blocks, [tally_view(a)], [1], [9]), "bounds 1:0")
      deallocate (a)
    end do
    call of_assumed_size(z)
    call tally_blocks_destroy(blocks)
  contains
    subroutine of_assumed_size(p)
      complex(real64), target :: p(*)
      call refused(tally_blocks_add(blocks, [tally_member(p, tally_view(p(1)%re))]), "known size")
    end subroutine
  end subroutine

  subroutine components()
    use, intrinsic :: iso_fortran_env, only: compiler_version
    type :: particle
      real(real32) :: w = 100
      real(real64) :: r(3) = [10, 1, 20]
      logical :: alive = .false.
    end type
    type(particle), allocatable, target :: p(:)
    complex(real64), target :: z(2) = [(10, 1), (20, 2)]
    type(tally_blocks) :: blocks
    allocate (p(5))
    p(4)%r(2) = 3
    p(5)%alive = .true.
    call expect_sum(tally_member(p, tally_view(p(1)%r(2))), TALLY_F64, 7, [4], "a component")
    call expect_sum(tally_member(p(5:1:-2), tally_view(p(5)%alive)), TALLY_I32, 1, [1], "a section")
    call expect_sum(tally_member(p, tally_view(p(1)%r(:2))), TALLY_F64, 57, [1, 1], "two ranks")
    call expect_sum(tally_member(z, tally_view(z(1)%im)), TALLY_F64, 3, [2], "imaginary parts")

    call ok(tally_blocks_create(schema_of(TALLY_F64, 1), blocks))
    call refused(tally_blocks_add(blocks, [tally_member(p, tally_view(p(2)%r(2)))]), "first")
    if (index(compiler_version(), "GCC") > 0) then
      call refused(tally_blocks_add(blocks, [tally_view(p%r(2))]), "tally_member")
      call refused(tally_blocks_add(blocks, [tally_view(p(2:)%r(1))]), "tally_member")
      call refused(tally_blocks_add(blocks, [tally_view(z%im)]), "tally_member")
    end if
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine neighbours_and_broadcasts()
    real(real64), target :: u(0:4, 0:3), r(3), two = 2
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    type(tally_location) :: p
    real(real64) :: s
    integer :: n
    u = reshape([(n**2, n=1, size(u))], shape(u))
    r = [1, 10, 100]
    schema = tally_schema([tally_column("u"), tally_column("east"), tally_column("r"), &
                           tally_column("c"), tally_column("unused")], 2)
    call ok(tally_blocks_create(schema, blocks))
    associate (views => [tally_view(u), tally_shift(tally_view(u), 1, 1), &
                         tally_spread(tally_view(r), 2), tally_view(two), tally_view()])
      call ok(tally_blocks_add(blocks, views, [1, 1], [3, 1]))
      call ok(tally_blocks_add(blocks, views, [9, 1], [7, 2])) ! empty
      call ok(tally_blocks_add(blocks, views, [1_int64, 2_int64], [3_int64, 2_int64], 2_int64**40))
    end associate
    call evaluate(schema, "s = sum(c * r * (east - u)); p = argmax(u)", blocks, s, p)
    call expect(s == sum(2*spread(r, 2, 2)*(u(2:4, 1:2) - u(1:3, 1:2))), "a stencil")
    call expect(p%block_id == 2_int64**40 .and. all(p%index(:2) == [3, 2]), "a wide id")

    call tally_blocks_clear(blocks)
    call evaluate(schema, "s = count(); p = argmax(u)", blocks, s, p)
    call expect(s == 0 .and. .not. p%found, "no blocks")
    call tally_blocks_destroy(blocks)
  end subroutine

  ! Stores made after the view, which the optimiser sees nobody read, must reach the reduction.
  subroutine in_place()
    real(real64), target :: x(6)
    type(tally_blocks) :: blocks
    real(real64) :: s
    x = 0
    call one_block(schema_of(TALLY_F64, 1), [tally_view(x(::2))], blocks)
    x = [1, 2, 3, 4, 5, 6]
    call evaluate(schema_of(TALLY_F64, 1), "s = sum(x)", blocks, s)
    call expect(s == 9, "a later store")
    call one_block(schema_of(TALLY_F64, 1), [tally_view(x(5:2))], blocks)
    call evaluate(schema_of(TALLY_F64, 1), "s = count()", blocks, s)
    call expect(s == 0, "an empty section")
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine mistakes()
    real(real64), target :: u(0:3), square(2, 2)
    real(real32), target :: single(0:3)
    real(real64), allocatable, target :: missing(:)
    type(tally_blocks) :: blocks
    type(tally_view) :: v
    u = 0; square = 0; single = 0
    v = tally_view(u)
    call refused(tally_blocks_add(blocks, [v]), "not been created")
    call ok(tally_blocks_create(tally_schema([tally_column("a"), tally_column("b")]), blocks))
    call refused(tally_blocks_add(blocks, [v]), "`views` has 1 elements, and needs 2")
    call refused(tally_blocks_add(blocks, [v, tally_view(single)]), "'b' is not of the type")
    call refused(tally_blocks_add(blocks, [v, tally_view(square)]), "'b' has rank 2")
    call refused(tally_blocks_add(blocks, [v, tally_view(missing)]), "'b' is not allocated")
    call refused(tally_blocks_add(blocks, [v, tally_view(u(:3))]), "share no bounds")
    call refused(tally_blocks_add(blocks, [v, v], [0], [4]), "bounds 0:3 in dimension 1")
    call refused(tally_blocks_add(blocks, [v, tally_shift(v, 1, -1)], [0], [3]), "bounds 1:4")
    call refused(tally_blocks_add(blocks, [v, v], [0, 0], [1, 1]), "`lo` has 2")
    call refused(tally_blocks_add(blocks, [v, v], lo=[0]), "go together")
    call refused(tally_blocks_add(blocks, [v, v], params=[tally_value(1)]), "`params` has 1")
    call refused(tally_blocks_add(blocks, [v, tally_slice(tally_view(square), 1, 3)]), "outside")
    call refused(tally_blocks_add(blocks, [v, tally_slice(v, 2, 1)]), "dimension")
    call refused(tally_blocks_add(blocks, [v, tally_spread(v, 3)]), "dimension")
    call refused(tally_blocks_add(blocks, [v, tally_shift(v, 0, 1)]), "dimension")
    call refused(tally_blocks_add(blocks, [v, tally_rebase(v, [1, 1])]), "dimension")
    call tally_blocks_destroy(blocks)
  end subroutine
end module

! Diagnostics of a block-structured gas in the layout u(variable, i, j, k), with guard cells. The
! blocks are used in place, and positions come back as the program's own subscripts.
program guard_cells
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
  use, intrinsic :: iso_fortran_env, only: real64
  use tally
  implicit none

  integer, parameter :: DENS = 1, VELX = 2, PRES = 3, SIDE = 8, GUARDS = 2
  real(real64), parameter :: GAMMA = 1.4_real64, DX = 1.0_real64/SIDE
  character(len=*), parameter :: DIAGNOSTICS = &
    "step = dx / (abs(u) + sqrt(gamma * p / rho)); dt = min(step); cell = argmin(step);"// &
    "mass = sum(rho * dx^3)"

  type :: patch
    integer :: lo(3), hi(3) ! of the interior
    real(real64), allocatable :: u(:, :, :, :)
  end type

  type(patch), target :: patches(2)
  type(tally_schema) :: schema
  type(tally_context) :: context
  type(tally_blocks) :: blocks
  type(tally_view) :: views(3)
  type(tally_plan) :: plan, plane_plan
  type(tally_result) :: result
  type(tally_location) :: cell
  real(real64) :: mass, dt
  real(real64), target :: profile(2*SIDE)
  integer :: b

  call fill(patches(1), [1, 1, 1])
  call fill(patches(2), [SIDE + 1, 1, 1])
  patches(2)%u(VELX, 11, 3, 5) = 3

  schema = tally_schema(columns=[tally_column("rho"), tally_column("u"), tally_column("p")], &
                        ndims=3, params=[tally_param("gamma")], block_params=[tally_param("dx")])
  call check(tally_context_create(context))
  call check(tally_blocks_create(schema, blocks))
  do b = 1, size(patches)
    views = tally_slice(tally_view(patches(b)%u), dim=1, index=[DENS, VELX, PRES])
    call check(tally_blocks_add(blocks, views, patches(b)%lo, patches(b)%hi, &
                                params=[tally_value(DX)]))
  end do

  call check(tally_plan_create(schema, DIAGNOSTICS, plan))
  call check(tally_result_create(plan, result))
  call check(tally_reduce(context, blocks, result, [tally_value(GAMMA)]))
  call check(tally_result_read(result, "mass", mass))
  call check(tally_result_read(result, "dt", dt))
  call check(tally_result_read(result, "cell", cell))
  print "(a, f6.4, a, f7.5, a, i0, a, 3(1x, i0))", "mass ", mass, ", dt ", dt, " in block ", &
    cell%block_id, " at", cell%index(:3)

  ! One value for each plane of constant i, across both blocks.
  call check(tally_plan_create(schema, "speed = mean(u, rho)", plane_plan))
  call check(tally_reduce_into(context, plane_plan, blocks, [tally_view(profile)], &
                               axes=[tally_axis(dim=1, lo=1, hi=2*SIDE)]))
  print "(a, i0, a, f8.6)", "plane ", maxloc(profile), " moves at ", maxval(profile)

  call tally_result_destroy(result)
  call tally_plan_destroy(plan)
  call tally_plan_destroy(plane_plan)
  call tally_blocks_destroy(blocks)
  call tally_context_destroy(context)

contains

  ! Gas at rest, with a sound speed of 1. The guard cells hold NaN, which no answer will show.
  subroutine fill(p, lo)
    type(patch), intent(out) :: p
    integer, intent(in) :: lo(3)
    p%lo = lo
    p%hi = lo + SIDE - 1
    associate (first => p%lo - GUARDS, last => p%hi + GUARDS)
      allocate (p%u(3, first(1):last(1), first(2):last(2), first(3):last(3)), &
                source=ieee_value(DX, ieee_quiet_nan))
    end associate
    associate (interior => p%u(:, lo(1):p%hi(1), lo(2):p%hi(2), lo(3):p%hi(3)))
      interior(DENS, :, :, :) = GAMMA
      interior(VELX, :, :, :) = 0
      interior(PRES, :, :, :) = 1
    end associate
  end subroutine

  subroutine check(error)
    type(tally_error), intent(in) :: error
    if (error%status /= TALLY_OK) error stop trim(error%message)
  end subroutine
end program

! Arrays as parameters keep their Fortran bounds.
module test_lookups
  use checks
  implicit none

contains

  subroutine run_lookup_tests()
    real(real64), target :: x(3) = [-0.5_real64, 1.25_real64, 2.0_real64], field(-1:2, 4:5)
    real(real32), target :: mass(2) = [1, 10]
    integer, target :: species(3) = [1, 2, 2]
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    real(real64) :: s
    real(real64), target :: q(4)
    integer :: i, j
    field = reshape([((i + 100*j, i=-1, 2), j=4, 5)], shape(field))
    schema = tally_schema([tally_column("x"), tally_column("species", TALLY_I32)], 1, &
                          [tally_param("mass", TALLY_F32 + TALLY_ARRAY_1D)], &
                          [tally_param("E", TALLY_F64 + TALLY_ARRAY_2D)])
    call ok(tally_blocks_create(schema, blocks))
    call refused(tally_blocks_add(blocks, [tally_view(x), tally_view(species)], &
                                  params=[tally_value(tally_view(x))]), "differ in number")
    call ok(tally_blocks_add(blocks, [tally_view(x), tally_view(species)], &
                             params=[tally_value(tally_view(field))]))
    call ok(tally_plan_create(schema, "s = sum(mass[species] * interp(E, 1, x, 4.5))", plan))
    call ok(tally_result_create(plan, result))
    call ok(tally_reduce(context, blocks, result, [tally_value(tally_view(mass))]))
    call ok(tally_result_read(result, "s", s))
    call expect(s == sum(mass(species)*(x + 450)), "a gather, weighted by a table")

    call refused(tally_reduce(context, blocks, result, [tally_value(tally_view(x))]), &
                 "differ in type")
    call refused(tally_reduce(context, blocks, result, &
                              [tally_value(tally_rebase(tally_view(mass), [0]))]), &
                 "an index of 'mass'")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)

    call ok(tally_plan_create(schema, "by spread(bin(x, 0, 4, 4, wrap), 1); q = sum(species)", plan))
    call ok(tally_result_create(plan, result))
    call ok(tally_reduce(context, blocks, result, [tally_value(tally_view(mass))]))
    call ok(tally_result_read(result, "q", q))
    call expect(all(q == [0.5_real64, 2.5_real64, 1.0_real64, 1.0_real64]), "a periodic deposit")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine
end module

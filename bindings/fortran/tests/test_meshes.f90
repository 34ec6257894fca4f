! Neighbours within the arrays' bounds, and a profile over two levels.
module test_meshes
  use checks
  implicit none

contains

  subroutine run_mesh_tests()
    call neighbours()
    call profile()
  end subroutine

  subroutine neighbours()
    real(real64), target :: x(-1:5, 1:4), one = 1
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    real(real64) :: s
    integer :: n, below(2), above(2)
    x = reshape([(mod(7*n*n, 11), n=1, size(x))], shape(x))
    schema = tally_schema([tally_column("x"), tally_column("w")], 2)
    call ok(tally_blocks_create(schema, blocks))
    call ok(tally_blocks_add(blocks, [tally_view(x), tally_view(one)], [1, 1], [4, 3]))
    call evaluate(schema, "s = sum(x[-2, 0] * x[1, 1] * w[5, -5])", blocks, s)
    call expect(s == sum(x(-1:2, 1:3)*x(2:5, 2:4)), "neighbours")

    call ok(tally_plan_create(schema, "s = sum(x[1, -1] + w[-3, 0])", plan))
    call ok(tally_plan_reach(plan, below, above))
    call expect(all(below == [3, 1]) .and. all(above == [1, 0]), "a plan's reach")
    call ok(tally_plan_reach(plan, below, above, column=1))
    call expect(all(below == [0, 1]), "the reach in one column")
    call ok(tally_result_create(plan, result))
    call refused(tally_reduce(context, blocks, result), "0 ghost cells below")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine profile()
    real(real64), target :: coarse(0:0) = [8], fine(2:3) = [1, 2], sums(0:3)
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    call ok(tally_blocks_create(schema_of(TALLY_F64, 1), blocks))
    call ok(tally_blocks_add(blocks, [tally_view(coarse)], refinement=[1]))
    call ok(tally_blocks_add(blocks, [tally_view(fine)], refinement=[2]))
    call ok(tally_plan_create(schema_of(TALLY_F64, 1), "s = sum(x * share())", plan))
    call ok(tally_reduce_into(context, plan, blocks, [tally_view(sums)], &
                              axes=[tally_axis(1, 0, 3, refinement=2)]))
    call expect(all(sums == [4, 4, 1, 2]), "a coarse cell is shared")
    call refused(tally_reduce_into(context, plan, blocks, [tally_view(sums)], &
                                   axes=[tally_axis(1, 0, 3)]), "different levels")
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine
end module

! Map, scan, find and compact.
module test_steps
  use checks
  implicit none

contains

  subroutine run_step_tests()
    call map_and_scan()
    call find_and_compact()
    call copies_of_a_list()
  end subroutine

  subroutine map_and_scan()
    integer, target :: x(2, 3)
    real(real64), target :: y(2, 3)
    type(tally_schema) :: schema
    type(tally_blocks) :: from, to
    type(tally_plan) :: plan
    x = reshape([1, 2, 3, 4, 5, 6], shape(x))
    y = 0
    schema = tally_schema([tally_column("x", TALLY_I32)], 2, [tally_param("a")])
    call one_block(schema, [tally_view(x)], from)
    call one_block(schema_of(TALLY_F64, 2), [tally_view(y)], to)
    call ok(tally_plan_create(schema, "y = a * x", plan, elementwise=.true.))
    call ok(tally_map(context, plan, from, to, [tally_value(0.5_real64)]))
    call expect(all(y == 0.5_real64*x), "a map")
    call ok(tally_scan(context, plan, from, to, [tally_value(1.0)]))
    call expect(all(y(2, :) == [3, 7, 11]), "a scan along the first dimension")
    call ok(tally_scan(context, plan, from, to, [tally_value(1.0)], op=TALLY_SCAN_PROD, dim=2, &
                       exclusive=.true., initial=[tally_value(10.0)]))
    call expect(all(y(2, :) == [10, 20, 80]), "a scan with options")
    call refused(tally_scan(context, plan, from, to, dim=0), "counts from 1")
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(from)
    call tally_blocks_destroy(to)
  end subroutine

  subroutine find_and_compact()
    integer, target :: x(-2:2)
    integer(int64) :: numbers(5), count, counts(1)
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_location) :: first
    type(tally_error) :: error
    x = [0, 7, 0, 8, 9]
    count = 0
    call one_block(schema_of(TALLY_I32, 1), [tally_view(x)], blocks)
    call ok(tally_plan_create(schema_of(TALLY_I32, 1), "where x > 0", plan, elementwise=.true.))
    call ok(tally_find_first(context, plan, blocks, first))
    call expect(first%found .and. first%index(1) == -1, "the first match")
    error = tally_find_all(context, plan, blocks, numbers(:0), count)
    call expect(error%status == TALLY_ERROR_CAPACITY .and. count == 3, "counting matches")
    call ok(tally_find_all(context, plan, blocks, numbers, count))
    call expect(all(numbers(:count) == [1, 3, 4]), "all matches")
    call refused(tally_compact(context, plan, blocks, blocks, counts(:0)), "no room")
    call ok(tally_compact(context, plan, blocks, blocks, counts))
    call expect(counts(1) == 3 .and. all(x(:0) == [7, 8, 9]), "a compaction")
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine copies_of_a_list()
    integer, target :: x(2), y(2)
    integer(int64) :: counts(2)
    type(tally_blocks) :: blocks, copy
    type(tally_plan) :: plan
    type(tally_location) :: first
    x = 0
    y = [0, 7]
    call ok(tally_plan_create(schema_of(TALLY_I32, 1), "where x > 0", plan, elementwise=.true.))
    call ok(tally_blocks_create(schema_of(TALLY_I32, 1), blocks))
    copy = blocks
    call ok(tally_blocks_add(blocks, [tally_view(x)]))
    call ok(tally_blocks_add(copy, [tally_view(y)]))
    call ok(tally_find_first(context, plan, blocks, first))
    call expect(first%block_id == 2, "the id of a block that was added through a copy")
    call refused(tally_compact(context, plan, blocks, blocks, counts(:1)), "no room for 2")
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(copy)
  end subroutine
end module

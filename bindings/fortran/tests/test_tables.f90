! Axes and keys, into column-major arrays.
module test_tables
  use checks
  implicit none

contains

  subroutine run_table_tests()
    call axes_into_arrays()
    call keyed_result()
    call keyed_sums()
    call groups_and_stages()
    call edges_of_each_cell()
  end subroutine

  subroutine axes_into_arrays()
    real(real64), target :: u(0:2, 4, -1:3), sums(3, 5), turned(5, 3)
    integer, target :: counts(2, 3, 5)
    integer(int64), allocatable :: extent(:)
    type(tally_axis), parameter :: axes(2) = [tally_axis(1, 0, 2), tally_axis(3, -1, 3)]
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    integer :: n
    u = reshape([(mod(7*n, 11), n=1, size(u))], shape(u))
    counts = 100
    call one_block(schema_of(TALLY_F64, 3), [tally_view(u)], blocks)
    call ok(tally_plan_create(schema_of(TALLY_F64, 3), "s = sum(x); n = count(x > 4)", plan))
    call ok(tally_plan_shape(plan, extent, axes))
    call expect(all(extent == [3, 5]), "a plan's shape")
    call ok(tally_reduce_into(context, plan, blocks, &
                              [tally_view(sums), tally_view(counts(2, :, :))], &
                              axes=axes, combine=[.false., .true.]))
    call expect(all(sums == sum(u, 2)), "sums along an axis")
    call expect(all(counts(2, :, :) == 100 + count(u > 4, 2)) .and. all(counts(1, :, :) == 100), &
                "counts added to a section")
    sums = 0
    call tally_context_trim(context)
    call ok(tally_reduce_into(context, plan, blocks, &
                              [tally_view(counts(1, :, :)), tally_view(sums)], &
                              axes=axes, names=["n ", "s "]))
    call expect(all(sums == sum(u, 2)) .and. all(counts(1, :, :) == count(u > 4, 2)), &
                "arrays by name")
    call refused(tally_reduce_into(context, plan, blocks, [tally_view(sums), tally_view(turned)], &
                                   axes=axes), "extent 5 in dimension 1, and needs 3")
    call refused(tally_reduce_into(context, plan, blocks, [tally_view(sums)], axes=axes), "needs 2")
    call refused(tally_plan_shape(plan, extent, [tally_axis(0, 1, 2)]), "counts from 1")
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine keyed_result()
    type :: cell
      real(real64) :: other = -1, total = 0
    end type
    integer, target :: x(2, 4) = reshape([3, 1, 6, 4, 2, 7, 5, 10], [2, 4])
    type(cell) :: cells(2, 0:2)
    type(tally_location) :: top(2, 0:2)
    integer :: narrow(2, 0:2)
    integer(int64), allocatable :: extent(:)
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    call one_block(schema_of(TALLY_I32, 2), [tally_view(x)], blocks)
    call ok(tally_plan_create(schema_of(TALLY_I32, 2), "by x % 3 into 3; "// &
                              "s = sum(x); p = argmax(x); large = sum(x << 30)", plan))
    call ok(tally_result_create(plan, result, [tally_axis(1, 1, 2)]))
    call ok(tally_reduce(context, blocks, result))
    call ok(tally_result_shape(result, extent))
    call ok(tally_result_read(result, "s", cells%total))
    call ok(tally_result_read(result, "p", top))
    call expect(all(extent == [2, 3]) .and. all(cells%other == -1), "a result's shape")
    call expect(all(cells%total == reshape([9, 0, 0, 22, 7, 0], [2, 3])), "sums by axis and key")
    call expect(all(top%index(2) == reshape([2, 0, 0, 4, 4, 0], [2, 3])) .and. &
                count(top%found) == 3, "positions by axis and key")
    call refused(tally_result_read(result, "p", top(:, 1)), "rank 1")
    call refused(tally_result_read(result, "large", narrow), "does not fit a 32-bit integer")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine groups_and_stages()
    real(real64), target :: x(6) = [1, 7, 2, 3, 9, 4], middle
    integer, target :: n(2, 3), halves(2)
    real(real64), allocatable :: edges(:)
    type(tally_dimension), allocatable :: dimensions(:)
    type(tally_location) :: top(2)
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    schema = tally_schema([tally_column("x")], params=[tally_param("last")])
    call one_block(schema, [tally_view(x)], blocks)
    call ok(tally_plan_create(schema, "middle = median(x); high = x > middle; "// &
                              "by high { halves = count(); "// &
                              "by bin(x, 0, last, 3) { n = count() } }", plan))
    call expect(tally_plan_stages(plan) == 2, "the stages")
    call ok(tally_plan_table(plan, "middle", dimensions))
    call expect(size(dimensions) == 0, "a single value's dimensions")
    call ok(tally_plan_table(plan, "n", dimensions))
    call expect(all(dimensions%extent == [2, 3]) .and. all(dimensions%edge_sets == [0, 1]) .and. &
                dimensions(1)%name == "high" .and. dimensions(2)%name == "x", "a table's keys")
    call ok(tally_plan_edges(plan, "n", 2, edges, [tally_value(9d0)]))
    call expect(all(edges == [0, 3, 6, 9]), "a plan's edges")
    call refused(tally_plan_edges(plan, "n", 1, edges), "dimension 1 of output 'n' has no edges")
    call refused(tally_plan_edges(plan, "n", 3, edges), "there is no dimension 3")

    call ok(tally_reduce_into(context, plan, blocks, &
                              [tally_view(middle), tally_view(halves), tally_view(n)], &
                              [tally_value(9d0)]))
    call expect(middle == 3 .and. all(halves == 3) .and. &
                all(n == reshape([2, 0, 1, 1, 0, 2], [2, 3])), "outputs of several shapes")
    call refused(tally_reduce_into(context, plan, blocks, &
                                   [tally_view(middle), tally_view(halves), tally_view(n)], &
                                   [tally_value(9d0)], names=["middle", "n     ", "halves"]), &
                 "output 'n' has rank 1, and needs 2")

    call tally_plan_destroy(plan)
    call ok(tally_plan_create(schema, "m = mean(x); by x > m { top = argmax(x); n = count() }", &
                              plan))
    call ok(tally_result_create(plan, result))
    call ok(tally_reduce(context, blocks, result))
    call ok(tally_result_read(result, "m", middle))
    call ok(tally_result_read(result, "n", halves))
    call ok(tally_result_read(result, "top", top))
    call expect(abs(middle - sum(x)/6) < 1d-14 .and. all(halves == [4, 2]) .and. &
                all(top%index(1) == [6, 5]), "a result with several shapes")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine edges_of_each_cell()
    real(real64), target :: u(2, 0:2, 4)
    real(real64), allocatable :: sets(:, :), edges(:)
    type(tally_dimension), allocatable :: dimensions(:)
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    integer :: n
    u = reshape([(n*n, n=1, size(u))], shape(u))
    call one_block(schema_of(TALLY_F64, 3), [tally_view(u)], blocks)
    call ok(tally_plan_create(schema_of(TALLY_F64, 3), &
                              "by bin(x, min(x), max(x), 2) { n = count() }", plan))
    call ok(tally_result_create(plan, result, [tally_axis(1, 1, 2), tally_axis(2, 0, 2)]))
    call ok(tally_reduce(context, blocks, result))
    call ok(tally_result_table(result, "n", dimensions))
    call expect(all(dimensions%axis == [1, 2, 0]) .and. all(dimensions%lo == [1, 0, 0]) .and. &
                dimensions(3)%edge_sets == 6, "axes and a key")
    call ok(tally_result_edges(result, "n", 3, sets))
    call expect(all(sets(1, :) == [minval(u, 3)]) .and. all(sets(3, :) == [maxval(u, 3)]), &
                "the edges of each cell")
    call refused(tally_result_edges(result, "n", 3, edges), "has 6 sets of edges")
    call tally_result_destroy(result)
    call ok(tally_result_create(plan, result))
    call ok(tally_reduce(context, blocks, result))
    call ok(tally_result_edges(result, "n", 1, edges))
    call expect(all(edges == [1d0, 288.5d0, 576d0]), "edges from the data")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine keyed_sums()
    real(real32), target :: values(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    integer, target :: keys(3) = [1, 0, 1]
    real(real64), target :: weights(3) = [1, 1, 10], by_column(2, 0:1), by_row(0:2, 3)
    call ok(tally_sum_columns_by_key(context, tally_view(values), tally_view(keys), &
                                     tally_view(by_column), weights=tally_view(weights)))
    call expect(all(by_column == reshape([3, 4, 51, 62], [2, 2])), "columns by key")
    by_row = 100
    call ok(tally_sum_rows_by_key(context, tally_view(values), tally_view(keys(:2)), &
                                  tally_view(by_row), nkeys=1, drop_keys=.true., combine=.true.))
    call expect(all(by_row(0, :) == [102, 104, 106]) .and. all(by_row(1:, :) == 100), "rows by key")
    call refused(tally_sum_rows_by_key(context, tally_view(values), tally_view(keys), &
                                       tally_view(by_row)), "`keys` has the extent 3")
    call refused(tally_sum_columns_by_key(context, tally_view(values), tally_view(keys), &
                                          tally_view(by_row)), "`sums` has the extent 3")
  end subroutine
end module

! The recorder, plans in files, and views and parameters by name.
module test_recorder
  use checks
  implicit none

contains

  subroutine run_recorder_tests()
    character(len=:), allocatable :: folder
    folder = scratch_folder()
    call a_run_and_its_restart(folder)
    call a_plan_in_a_namelist_file(folder)
    call remove_folder(folder)
    call by_name()
    call wide_cells()
  end subroutine

  subroutine a_run_and_its_restart(folder)
    character(len=*), intent(in) :: folder
    real(real64), target :: x(2)
    real(real64) :: total
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    type(tally_recorder) :: recorder
    character(len=:), allocatable :: plan, out
    integer :: step
    plan = folder//"/plan.tally"
    out = folder//"/out"
    call write_lines(plan, [character(len=40) :: "total = c * sum(x)", &
                            "by bin(x, 0, 8, 2) { n = count() }"])
    schema = tally_schema([tally_column("x")], params=[tally_param("c")])
    call one_block(schema, [tally_view(x)], blocks)

    call ok(tally_recorder_open(schema, plan, out, recorder, every=2, average=2, run="a"))
    do step = 1, 5
      x = [step, 0]
      call ok(tally_recorder_record(recorder, blocks, step, 0.5d0*step, [tally_value(2d0)]))
      if (step == 3) call ok(tally_recorder_checkpoint(recorder))
    end do
    call refused(tally_recorder_record(recorder, blocks, 6, 3d0, tally_value([1, 2])), "needs 1")
    call ok(tally_result_read(tally_recorder_result(recorder), "total", total))
    call tally_recorder_close(recorder)

    call refused(tally_recorder_open(schema, plan, out, recorder), "another run has recorded")
    call ok(tally_recorder_open(schema, plan, out, recorder, every=2, average=2, run="a", &
                                start=TALLY_RESTART, context=context))
    x = [7, 0]
    call ok(tally_recorder_record(recorder, blocks, 4_int64, 2d0, [tally_value(2d0)]))
    call ok(tally_result_read(tally_recorder_result(recorder), "total", total))
    call expect(total == 14, "the last result")
    call expect(tally_recorder_due(recorder, 5), "a step that is due")
    call tally_recorder_close(recorder)
    call expect_lines(out//"/single-values.csv", [character(len=40) :: &
                      "step,time,steps.averaged,total", "2,1.0,2,3.0", "4,2.0,2,10.0"])
    call expect_lines(out//"/n.csv", [character(len=60) :: &
                      "step,time,steps.averaged,x.bin,x.lo,x.hi,n", &
                      "2,1.0,2,0,0.0,4.0,2.0", "2,1.0,2,1,4.0,8.0,0.0", &
                      "4,2.0,2,0,0.0,4.0,1.5", "4,2.0,2,1,4.0,8.0,0.5"])
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine a_plan_in_a_namelist_file(folder)
    character(len=*), intent(in) :: folder
    type(tally_plan) :: plan
    type(tally_error) :: error
    call write_lines(folder//"/input", [character(len=20) :: "&grid n = 4 /", "plan = '", &
                                        "  a = sum(x)", "  b = sum(y)", "'"])
    error = tally_plan_load(schema_of(TALLY_F64, 1), folder//"/input", plan, &
                            tally_excerpt(begin="plan = '", end="'"))
    call refused(error, "/input:4:11: ")
    call expect(error%line == 4 .and. error%column == 11, "the place in the file")
    call ok(tally_plan_load(schema_of(TALLY_F64, 1), "input", plan, &
                            tally_excerpt(text="b = sum(y)", line=4, appended="y = 2 * x")))
    call expect(tally_plan_output_count(plan) == 1, "a plan that the program has read")
    call tally_plan_destroy(plan)
  end subroutine

  subroutine by_name()
    real(real64), target :: x(2) = [1, 2], w(2) = [10, 100], total
    type(tally_view), allocatable :: views(:)
    type(tally_value), allocatable :: params(:)
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    schema = tally_schema([tally_column("x"), tally_column("y"), tally_column("w")], &
                          params=[tally_param("a"), tally_param("b")])
    call ok(tally_order_views(schema%columns, ["w", "x"], [tally_view(w), tally_view(x)], views))
    call ok(tally_order_params(schema%params, ["b", "a"], tally_value([1d0, 2d0]), params))
    call one_block(schema, views, blocks)
    call ok(tally_plan_create(schema, "s = a * sum(w) + b * sum(x)", plan))
    call ok(tally_reduce_into(context, plan, blocks, [tally_view(total)], params))
    call expect(total == 223, "views and parameters by name")
    call refused(tally_order_views(schema%columns, ["z"], [tally_view(x)], views), "no column 'z'")
    call refused(tally_order_params(schema%params, ["b"], [tally_value(1)], params), &
                 "'a' is not given")
    call refused(tally_order_params(schema%params, ["b", "b"], tally_value([1, 2]), params), &
                 "twice")
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine wide_cells()
    integer(int64), target :: x(2, 3)
    integer(int64) :: high(4), low(4)
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    x(1, :) = 2_int64**62 + 2_int64**61
    x(2, :) = -1
    call one_block(schema_of(TALLY_I64, 2), [tally_view(x)], blocks)
    call ok(tally_plan_create(schema_of(TALLY_I64, 2), "by x == 0; s = sum(x)", plan))
    call ok(tally_result_create(plan, result, [tally_axis(1, 1, 2)]))
    call ok(tally_reduce(context, blocks, result))
    call ok(tally_result_wide_cells(result, "s", high, low))
    call expect(all(high == [1, -1, 0, 0]) .and. &
                all(low == [2_int64**61, -3_int64, 0_int64, 0_int64]), "wide cells")
    call refused(tally_result_wide_cells(result, "s", high(:3), low), "`high` has 3")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine
end module

! Plans, contexts, results, device memory, callbacks and Hausdorff distances.
module test_objects
  use checks
  implicit none

contains

  subroutine run_object_tests()
    call plans()
    call results()
    call wide_sums()
    call target_memory()
    call computed_column()
    call distances()
  end subroutine

  subroutine plans()
    character(len=*), parameter :: two_lines = "a = sum(x)"//new_line("a")//"top = argmax(y)"
    character(len=:), allocatable :: name, text
    type(tally_plan) :: plan
    type(tally_error) :: error
    integer :: kind
    call expect(verify(tally_version(), "0123456789.") == 0, "the version")
    error = tally_plan_create(schema_of(TALLY_F64, 1), two_lines, plan)
    call expect(error%status == TALLY_ERROR_PLAN .and. error%line == 2 .and. error%column == 14, &
                "an error's place")
    call expect(scan(error%message, c_null_char) == 0, "a message without a terminator")
    call refused(tally_plan_create(tally_schema([tally_column(repeat("x", 128))]), "", plan), &
                 "long")
    call refused(tally_plan_create(schema_of(TALLY_F64, 1), "a = prod(x)", plan, exact=.true.), &
                 "prod")

    call ok(tally_plan_create(schema_of(TALLY_F64, 1), two_lines//"; y = x; n = count()", plan, &
                              outputs=["top", "n  "]))
    call ok(tally_plan_output(plan, 1, name, kind))
    call expect(tally_plan_output_count(plan) == 2 .and. name == "top" .and. len(name) == 3 .and. &
                kind == TALLY_POSITION, "selected outputs")
    call refused(tally_plan_output(plan, 0, name), "no output 0")
    call tally_plan_destroy(plan)
    call tally_plan_destroy(plan)

    call ok(tally_preset("norms   ", text))
    call ok(tally_plan_create(tally_schema([tally_column("u")]), text, plan))
    call tally_plan_destroy(plan)
  end subroutine

  subroutine wide_sums()
    integer(int64), target :: x(3) = huge(1_int64)
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result
    integer(int64) :: high, low
    real(real64) :: total
    call one_block(schema_of(TALLY_I64, 1), [tally_view(x)], blocks)
    call ok(tally_plan_create(schema_of(TALLY_I64, 1), "s = sum(x)", plan))
    call ok(tally_result_create(plan, result))
    call ok(tally_reduce(context, blocks, result))
    call refused(tally_result_read(result, "s", low), "overflows")
    call ok(tally_result_read(result, "s", total))
    call ok(tally_result_wide(result, "s", high, low))
    call expect(abs(total - 3*2.0_real64**63) < 1 .and. high == 1 .and. low == huge(low) - 2, &
                "a sum beyond 64 bits")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine results()
    real(real64), target :: x(3) = [1, 2, 3]
    type(tally_value) :: params(2)
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    type(tally_plan) :: plan
    type(tally_result) :: result(2)
    integer(int8), allocatable :: bytes(:)
    real(real32) :: single
    integer(int64) :: wide
    integer :: narrow
    schema = tally_schema([tally_column("x")], &
                          params=[tally_param("a"), tally_param("k", TALLY_I64)], &
                          block_params=[tally_param("level", TALLY_I64)])
    params = [tally_value(0.25), tally_value(10)]
    call ok(tally_blocks_create(schema, blocks))
    call ok(tally_blocks_add(blocks, [tally_view(x)], id=7, params=[tally_value(2_int64)]))
    call ok(tally_plan_create(schema, "s = a * sum(x); n = k * sum(level)", plan))
    call ok(tally_result_create(plan, result(1)))
    call ok(tally_result_create(plan, result(2)))
    call refused(tally_reduce(context, blocks, result(1)), "parameter 'a'")
    call refused(tally_reduce(context, blocks, result(1), params(:1)), "needs 2")
    call refused(tally_reduce(context, blocks, result(1), params(2:1:-1)), "declared real")
    call ok(tally_reduce(context, blocks, result(1), params))

    allocate (bytes(tally_result_packed_size(result(1))))
    call ok(tally_result_pack(result(1), bytes))
    call refused(tally_result_unpack(result(2), bytes(::2)), "contiguous")
    call ok(tally_result_unpack(result(2), bytes))
    call ok(tally_result_merge(result(1), result(2)))
    call ok(tally_result_read(result(1), "s  ", single))
    call ok(tally_result_read(result(1), "n", wide))
    call ok(tally_result_read(result(2), "n", narrow))
    call expect(single == 3 .and. wide == 120 .and. narrow == 60, "a merge")
    call refused(tally_result_read(result(1), "s", x), "has rank 1, and needs 0")
    call tally_result_reset(result)
    call ok(tally_result_read(result(2), "n", wide))
    call expect(wide == 0, "a reset")
    call tally_result_destroy(result)
    call tally_plan_destroy(plan)
    call tally_blocks_destroy(blocks)
  end subroutine

  subroutine target_memory()
    real(real64) :: host(2, 3), back(2, 3), s
    real(real64), pointer :: flat(:), x(:, :)
    type(tally_context_info) :: info
    type(tally_statistics) :: before, after
    type(tally_blocks) :: blocks
    type(tally_location) :: p
    type(c_ptr) :: memory
    integer :: gpu
    host = reshape([1, 2, 9, 4, 5, 6], shape(host))
    call ok(tally_context_describe(context, info))
    call ok(tally_allocate(context, c_sizeof(host), memory))
    call ok(tally_copy_in(context, memory, host))
    call ok(tally_context_wait(context))
    gpu = -2
    call ok(tally_locate(context, memory, gpu))
    call expect(merge(gpu >= 0, gpu == -1, index(info%target, "gpu") == 1), "the memory's owner")
    call c_f_pointer(memory, flat, [size(host)])
    x(0:1, -1:1) => flat
    call ok(tally_blocks_create(schema_of(TALLY_F64, 2), blocks, info%memory))
    call ok(tally_blocks_add(blocks, [tally_view(x)]))
    call ok(tally_context_statistics(context, before))
    call evaluate(schema_of(TALLY_F64, 2), "s = sum(x); p = argmax(x)", blocks, s, p)
    call ok(tally_context_statistics(context, after))
    call ok(tally_copy_out(context, back, memory))
    call expect(s == 27 .and. all(p%index(:2) == 0) .and. all(back == host), "the target's memory")
    call expect(after%elements - before%elements == 6, "the statistics")
    call expect(after%device_calls > before%device_calls .eqv. info%target /= "cpu", "the target")
    call tally_free(context, memory)
    call tally_blocks_destroy(blocks)
  end subroutine

  ! The block's one integer, times the user's, times the index.
  integer(c_int) function fill(user, block_data, tile, values) bind(C)
    type(c_ptr), value :: user, block_data, values
    type(tally_tile), intent(in) :: tile
    integer, pointer :: factor, other
    real(c_double), pointer :: column(:)
    integer(int64) :: n
    call c_f_pointer(user, factor)
    call c_f_pointer(block_data, other)
    call c_f_pointer(values, column, [tile%count])
    column = [(real(factor*other*(tile%index(1) + n), c_double), n=0, tile%count - 1)]
    fill = 0
  end function

  subroutine computed_column()
    integer, target :: ten = 10, three = 3
    type(tally_context) :: shared
    type(tally_context_info) :: info
    type(tally_schema) :: schema
    type(tally_blocks) :: blocks
    real(real64) :: s
    shared = context
    call refused(tally_context_create(context, "abacus"), "abacus")
    call ok(tally_context_create(context, "cpu  ", threads=3, isa="baseline", tile=16))
    call ok(tally_context_describe(context, info))
    call expect(info%threads == 3 .and. info%isa == "baseline" .and. len(info%device) == 0, &
                "options")
    schema = tally_schema([tally_column("x", fill=fill, user=c_loc(ten))])
    call ok(tally_blocks_create(schema, blocks))
    call ok(tally_blocks_add(blocks, [tally_view(three)], [1], [100]))
    call evaluate(schema, "s = sum(x)", blocks, s)
    call expect(s == 30*5050, "a computed column")
    call tally_blocks_destroy(blocks)
    call tally_context_destroy(context)
    context = shared
  end subroutine

  integer(c_int) function cancel(user, done) bind(C)
    type(c_ptr), value :: user
    real(c_double), value :: done
    cancel = merge(1, 0, c_associated(user) .and. done < 1)
  end function

  subroutine distances()
    real(real32), target :: points(2, 6), probe(2, 1)
    integer(int64), parameter :: offsets(*) = [0, 3, 4, 6]
    type(tally_view) :: xy(2)
    type(tally_error) :: error
    real(real64) :: d(3, 3), to_probe(1, 3)
    integer(int64) :: witnesses(2, 3, 3)
    points(1, :) = 1
    points(2, :) = [0, 2, 5, 9, 3, 7]
    probe(:, 1) = [1, 10]
    xy = tally_slice(tally_view(points), 1, [1, 2])
    call ok(tally_hausdorff(context, xy, offsets, d, witnesses=witnesses))
    call expect(all(d == reshape([0, 9, 3, 4, 0, 2, 2, 6, 0], shape(d))), "directed distances")
    call expect(all(witnesses(:, 1, 2) == [0, 2]), "witnesses")
    call ok(tally_hausdorff(context, xy, offsets, d, symmetric=.true.))
    call expect(all(d(:, 2) == [9, 0, 6]), "symmetric distances")
    call ok(tally_hausdorff(context, xy, offsets, to_probe, &
                            tally_slice(tally_view(probe), 1, [1, 2]), [0_int64, 1_int64]))
    call expect(all(to_probe(1, :) == [10, 1, 7]), "distances to other sets")
    call refused(tally_hausdorff(context, xy, offsets, to_probe), "extent 1 in dimension 1")
    call refused(tally_hausdorff(context, xy, offsets, d(3:1:-1, :)), "contiguous")
    error = tally_hausdorff(context, xy, offsets, d, progress=cancel, user=c_loc(points))
    call expect(error%status == TALLY_ERROR_CALLBACK, "a cancelled call")
  end subroutine
end module

! Sums of a matrix's rows or columns by key. Keys count from 0, as they do in plans.
module tally_part_keyed_sums
  use tally_part_contexts
  implicit none

contains

  ! sums(r, k) is the sum of weights(c)*values(r, c) over the c with keys(c) = k.
  type(tally_error) function tally_sum_columns_by_key(context, values, keys, sums, weights, nkeys, &
                                                      drop_keys, exact, combine, memory, &
                                                      sums_memory) result(error)
    type(tally_context), intent(in) :: context
    type(tally_view), intent(in), target :: values, keys, sums
    type(tally_view), intent(in), target, optional :: weights
    integer, intent(in), optional :: nkeys, memory, sums_memory
    logical, intent(in), optional :: drop_keys, exact, combine
    type(c_tally_keyed_matrix) :: matrix
    type(c_tally_error) :: failure
    error = describe_matrix(2, values, keys, weights, sums, memory, matrix)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_sum_columns_by_key( &
                    context%handle, matrix, sum_options(nkeys, drop_keys, exact), &
                    as_output(sums, given_or(sums_memory, matrix%memory), combine), &
                    sums%extent(2), failure), failure)
  end function

  ! sums(k, c) is the sum of weights(r)*values(r, c) over the r with keys(r) = k.
  type(tally_error) function tally_sum_rows_by_key(context, values, keys, sums, weights, nkeys, &
                                                   drop_keys, exact, combine, memory, &
                                                   sums_memory) result(error)
    type(tally_context), intent(in) :: context
    type(tally_view), intent(in), target :: values, keys, sums
    type(tally_view), intent(in), target, optional :: weights
    integer, intent(in), optional :: nkeys, memory, sums_memory
    logical, intent(in), optional :: drop_keys, exact, combine
    type(c_tally_keyed_matrix) :: matrix
    type(c_tally_error) :: failure
    error = describe_matrix(1, values, keys, weights, sums, memory, matrix)
    if (error%status /= TALLY_OK) return
    error = outcome(c_tally_sum_rows_by_key( &
                    context%handle, matrix, sum_options(nkeys, drop_keys, exact), &
                    as_output(sums, given_or(sums_memory, matrix%memory), combine), &
                    sums%extent(1), failure), failure)
  end function

  ! `summed` is the dimension that has the keys.
  type(tally_error) function describe_matrix(summed, values, keys, weights, sums, memory, matrix) &
    result(error)
    integer, intent(in) :: summed
    type(tally_view), intent(in), target :: values, keys, sums
    type(tally_view), intent(in), target, optional :: weights
    integer, intent(in), optional :: memory
    type(c_tally_keyed_matrix), intent(out) :: matrix
    integer(c_int64_t) :: extent(2)
    extent = values%extent(:2)
    extent(summed) = sums%extent(summed)
    error = check_shape(values, "`values`", values%extent(:2))
    if (error%status == TALLY_OK) error = check_shape(keys, "`keys`", [values%extent(summed)])
    if (error%status == TALLY_OK) error = check_shape(sums, "`sums`", extent)
    matrix = c_tally_keyed_matrix(values%extent(1), values%extent(2), as_input(values), &
                                  as_input(keys), value_type=values%type, key_type=keys%type, &
                                  memory=given_or(memory, TALLY_HOST))
    if (error%status /= TALLY_OK .or. .not. present(weights)) return
    error = check_shape(weights, "`weights`", [values%extent(summed)])
    matrix%weights = as_input(weights)
    matrix%weight_type = weights%type
  end function

  type(c_tally_keyed_sum_options) function sum_options(nkeys, drop_keys, exact) result(options)
    integer, intent(in), optional :: nkeys
    logical, intent(in), optional :: drop_keys, exact
    options%nkeys = given_or(nkeys, 0)
    options%drop_keys = flag(drop_keys)
    options%exact = flag(exact)
  end function
end module

! Tally for Fortran (docs/fortran.md). Procedures have the names and contracts of those in tally.h.
! Those that can fail are functions, and return a tally_error.
module tally
  use tally_c, only: &
    TALLY_MAX_DIMS, TALLY_MAX_COLUMNS, TALLY_MAX_OUTPUTS, TALLY_MAX_NESTING, TALLY_MAX_TEXT, &
    TALLY_MAX_POINT_DIMS, TALLY_MAX_TEAM_THREADS, &
    TALLY_MAX_REACH, TALLY_MAX_LEVELS, &
    TALLY_OK, TALLY_ERROR_ARGUMENT, TALLY_ERROR_PLAN, TALLY_ERROR_LIMIT, TALLY_ERROR_MEMORY, &
    TALLY_ERROR_TARGET, TALLY_ERROR_MISMATCH, TALLY_ERROR_CALLBACK, TALLY_ERROR_KEY, &
    TALLY_ERROR_CAPACITY, TALLY_ERROR_MPI, TALLY_ERROR_RANGE, &
    TALLY_F64, TALLY_F32, TALLY_I8, TALLY_U8, TALLY_I16, TALLY_U16, TALLY_I32, TALLY_U32, &
    TALLY_I64, TALLY_U64, TALLY_ARRAY_1D, TALLY_ARRAY_2D, TALLY_ARRAY_3D, TALLY_MAX_ARRAY_DIMS, &
    TALLY_REAL, TALLY_INTEGER, TALLY_POSITION, TALLY_HOST, TALLY_DEVICE, TALLY_SHARED, &
    TALLY_MAX_GROUPS, TALLY_MAX_KEYS, TALLY_MAX_CELLS, TALLY_MAX_STAGES, TALLY_MAX_EXPANSION, &
    TALLY_WAIT_DEVICE, TALLY_WAIT_STREAM, TALLY_WAIT_NONE, &
    TALLY_ERROR_FILE, TALLY_NEW_RUN, TALLY_RESTART, TALLY_REPLACE, &
    TALLY_SCAN_SUM, TALLY_SCAN_PROD, TALLY_SCAN_MIN, TALLY_SCAN_MAX, &
    tally_fill => c_tally_fill, tally_tile => c_tally_tile, tally_progress => c_tally_progress, &
    tally_statistics => c_tally_statistics
  use tally_part_errors, only: tally_error
  use tally_part_arrays, only: tally_view, tally_member
  use tally_part_views, only: tally_slice, tally_spread, tally_shift, tally_rebase, tally_unsigned
  use tally_part_schemas, only: tally_schema, tally_column, tally_param, tally_value
  use tally_part_plans, only: &
    tally_plan, tally_plan_create, tally_plan_destroy, tally_plan_output_count, tally_plan_output, &
    tally_plan_reach, tally_preset, tally_version
  use tally_part_blocks, only: &
    tally_blocks, tally_blocks_create, tally_blocks_destroy, tally_blocks_add, tally_blocks_clear
  use tally_part_contexts, only: &
    tally_context, tally_context_info, tally_context_create, tally_context_destroy, &
    tally_context_trim, &
    tally_context_describe, tally_context_statistics, tally_allocate, tally_free, tally_copy_in, &
    tally_copy_out, tally_context_set_wait, tally_context_wait, tally_locate
  use tally_part_reductions, only: &
    tally_axis, tally_plan_shape, tally_reduce_into, tally_result, tally_result_create, &
    tally_result_destroy, tally_result_reset, tally_reduce, tally_result_merge, &
    tally_result_packed_size, tally_result_pack, tally_result_unpack
  use tally_part_tables, only: tally_dimension, tally_plan_stages, tally_plan_table, &
    tally_plan_edges, tally_result_table, tally_result_edges
  use tally_part_reading, only: tally_location, tally_result_shape, tally_result_read, &
    tally_result_wide, tally_result_wide_cells
  use tally_part_orders, only: tally_order_views, tally_order_params
  use tally_part_recorders, only: &
    tally_excerpt, tally_plan_load, tally_recorder, tally_recorder_open, tally_recorder_close, &
    tally_recorder_record, tally_recorder_due, tally_recorder_checkpoint, tally_recorder_result
  use tally_part_steps, only: tally_map, tally_scan, tally_find_first, tally_find_all, tally_compact
  use tally_part_keyed_sums, only: tally_sum_columns_by_key, tally_sum_rows_by_key
  use tally_part_hausdorff, only: tally_hausdorff
  implicit none
end module

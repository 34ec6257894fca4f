/* Matches the columns that a step writes with the plan's outputs, or with the columns that it
 * copies, and words the error for a value that does not fit. */
#include "api/steps/writes.h"

#include "base/error.h"
#include "ops/narrow.h"

#include <inttypes.h>
#include <string.h>

static tally_status check_lists(const tally_blocks *from, const tally_blocks *to,
                                tally_error *error) {
  if (from->memory != to->memory)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "`from` and `to` are in different kinds of memory");
  if (from->added != to->added)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "`from` has %" PRId64 " blocks, and `to` has %" PRId64, from->added,
                      to->added);
  for (int32_t c = 0; c < to->schema.ncolumns; c++) {
    const tally_column *column = &to->schema.columns[c];
    if (column->fill)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "column '%s' of `to` is computed, and cannot be written", column->name);
    if (to->first_null[c] >= 0)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "block %" PRId64 ": the `data` of column '%s' of `to` is NULL",
                        to->first_null[c], column->name);
  }
  return TALLY_OK;
}

static tally_status check_extents(const tally_blocks *from, const tally_blocks *to,
                                  tally_error *error) {
  const int ndims = from->schema.ndims;
  if (to->schema.ndims != ndims)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH, "`from` has %d dimensions, and `to` has %d",
                      ndims, to->schema.ndims);
  for (int64_t r = 0; r < from->count || r < to->count; r++) {
    const tally_block_info a =
        r < from->count ? tally_blocks_info(from, r) : (tally_block_info){.number = INT64_MAX};
    const tally_block_info b =
        r < to->count ? tally_blocks_info(to, r) : (tally_block_info){.number = INT64_MAX};
    if (!a.extent || !b.extent || a.number != b.number ||
        memcmp(a.extent, b.extent, ndims * sizeof *a.extent) != 0)
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "block %" PRId64 ": its extents in `from` and in `to` differ",
                        a.number < b.number ? a.number : b.number);
  }
  return TALLY_OK;
}

/* The column that an output merely repeats, or NULL. */
static const tally_input *bare_column(const tally_plan *plan, const tally_named_output *output) {
  const tally_node *node = &plan->nodes[output->node];
  return node->op == TALLY_OP_LOAD && !plan->inputs[node->source].shifted
             ? &plan->inputs[node->source]
             : NULL;
}

static tally_write write_of(const tally_named_output *output, tally_type type) {
  tally_write write = {type, TALLY_NONE, output->kind == TALLY_REAL,
                       .limits = tally_limits_of(type, output->is_unsigned)};
  write.checked = write.real ? !tally_type_is_real(type)
                             : write.limits.lowest != INT64_MIN || type == TALLY_F32;
  return write;
}

static tally_status start_scan(const tally_scan_options *scan, const tally_named_output *output,
                               int32_t number, tally_write *write, tally_error *error) {
  write->running = tally_running_kind_of(scan->op, write->real);
  tally_word initial = tally_running_identity(write->running);
  if (scan->initial) {
    const tally_value given = scan->initial[number];
    if (write->real ? given.integer != 0 : given.real != 0)
      return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                        "output '%s' is %s, so set that field of its initial value and leave the "
                        "other zero",
                        output->name, write->real ? "real" : "an integer");
    initial = write->real ? tally_word_real(given.real) : tally_word_integer(given.integer);
  }
  if (scan->op == TALLY_SCAN_MIN || (scan->op == TALLY_SCAN_MAX && write->type != TALLY_U64))
    write->limits.identity = tally_running_identity(write->running).integer;
  write->initial = tally_running_of(write->running, initial);
  return TALLY_OK;
}

/* Refuses a column that has the name of a different output. Outputs are matched with columns by
 * order, so that is probably a mistake. */
static tally_status check_name(const tally_plan *plan, int32_t number, const char *column,
                               tally_error *error) {
  const int32_t namesake = tally_names_find(&plan->output_names, tally_text_of(column));
  if (namesake == number || (namesake < 0 && !plan->reordered)) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                    "output '%s' would go to column '%s' of `to`, since outputs are written in the "
                    "order of the text; put the %s in that order",
                    plan->outputs[number].name, column,
                    plan->reordered ? "columns and the option `outputs`" : "columns");
}

static tally_status list_outputs(const tally_step_job *job, const tally_scan_options *scan,
                                 tally_write *writes, tally_error *error) {
  const tally_plan *plan = job->plan;
  const tally_schema *schema = &job->to->schema;
  if (plan->noutputs != schema->ncolumns)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "the plan has %d outputs, and `to` has %d columns", plan->noutputs,
                      schema->ncolumns);
  for (int32_t o = 0; o < plan->noutputs; o++) {
    const tally_named_output *output = &plan->outputs[o];
    TALLY_TRY(check_name(plan, o, schema->columns[o].name, error));
    const tally_input *bare = bare_column(plan, output);
    const tally_type type = schema->columns[o].type;
    writes[o] = write_of(output, type);
    if (scan && output->is_unsigned)
      return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                        "output '%s' may be 2^63 or more, and scans are of signed integers; take "
                        "the bits that you want with & or >>, or declare its column i64",
                        output->name);
    if (scan)
      TALLY_TRY(start_scan(scan, output, o, &writes[o], error));
    else if (bare && bare->declared.type == type && !bare->declared.fill)
      writes[o] = (tally_write){type, bare->column, writes[o].real};
  }
  return check_extents(job->from, job->to, error);
}

static tally_status find_source(const tally_blocks *from, const tally_column *wanted, int32_t guess,
                                int32_t *source, tally_error *error) {
  const tally_schema *schema = &from->schema;
  for (int32_t tried = 0; tried < schema->ncolumns; tried++) {
    *source = (guess + tried) % schema->ncolumns;
    const tally_column *column = &schema->columns[*source];
    if (strcmp(column->name, wanted->name) != 0) continue;
    if (column->type != wanted->type || column->fill) break;
    if (from->first_null[*source] < 0) return TALLY_OK;
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "block %" PRId64 ": column '%s' is to be copied, but its `data` is NULL",
                      from->first_null[*source], column->name);
  }
  return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                    "`from` has no array with the name and type of column '%s' of `to`",
                    wanted->name);
}

static tally_status list_copies(const tally_step_job *job, tally_write *writes,
                                tally_error *error) {
  const tally_schema *schema = &job->to->schema;
  if (schema->ndims != 1)
    return TALLY_FAIL(error, TALLY_ERROR_MISMATCH,
                      "a compaction writes blocks of one dimension, and `to` has %d",
                      schema->ndims);
  for (int32_t c = 0; c < schema->ncolumns; c++) {
    writes[c] = (tally_write){schema->columns[c].type};
    TALLY_TRY(find_source(job->from, &schema->columns[c], c, &writes[c].source, error));
  }
  return TALLY_OK;
}

tally_status tally_list_writes(const tally_step_job *job, const tally_scan_options *scan,
                               tally_write *writes, tally_error *error) {
  TALLY_TRY(check_lists(job->from, job->to, error));
  return job->kind == TALLY_COMPACT ? list_copies(job, writes, error)
                                    : list_outputs(job, scan, writes, error);
}

tally_status tally_refuse_write(const tally_step_job *job, int32_t number, tally_error *error) {
  const tally_write *write = &job->writes[number];
  const int bits = 8 * tally_type_size(write->type);
  const char *cause = "does not fit";
  const char *remedy = "write to a wider or a signed type, or limit it with min() and max()";
  if (write->real) {
    cause = "is NaN or does not fit";
    remedy = "write to reals, or limit it, as in if(isnan(x), 0, max(0, min(x, 255)))";
  } else if (write->type == TALLY_F32) {
    cause = job->kind == TALLY_SCAN ? "overflows 64 bits or would be rounded in"
                                    : "would be rounded in";
    remedy = "write to integers, or make it real, as in 1.0 * x";
  } else if (job->kind == TALLY_SCAN) {
    cause = write->checked ? cause : "overflows 64 bits on its way to";
    remedy = write->checked ? "scan into signed 64-bit integers"
                            : "scan reals, as in 1.0 * x, into a column of reals";
  } else if (job->plan->outputs[number].is_unsigned) {
    remedy = "write to u64, make it real with 1.0 * x, or take some of its bits with & and >>";
  }
  return TALLY_FAIL(error, TALLY_ERROR_RANGE, "%s %s the %d-bit column '%s'; %s",
                    job->kind == TALLY_SCAN ? "a running total" : "a value", cause, bits,
                    job->to->schema.columns[number].name, remedy);
}

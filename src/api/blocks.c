/* The public functions on a list of blocks. They check each block and copy it into a compact
 * record. */
#include "layout/blocks.h"

#include "api/meshes/describe.h"
#include "api/schema.h"
#include "base/error.h"
#include "layout/arrays.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The most elements in a list. It leaves back ends room to round and scale counts without
 * overflow. */
#define MAX_ELEMENTS (INT64_MAX / 4)

#define BAD_BLOCK(error, number, format, ...)                                                      \
  TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "block %" PRId64 ": " format, number, __VA_ARGS__)

tally_status tally_blocks_create(const tally_schema *schema, tally_memory memory,
                                 tally_blocks **blocks, tally_error *error) {
  TALLY_REQUIRE(schema, error);
  TALLY_REQUIRE(blocks, error);
  if ((unsigned)memory > TALLY_SHARED)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT,
                      "`memory` is %d, not TALLY_HOST, TALLY_DEVICE or TALLY_SHARED", (int)memory);
  tally_blocks *made = calloc(1, sizeof *made);
  if (!made) return TALLY_OUT_OF_MEMORY(error, "the blocks");
  tally_status status = tally_schema_copy(schema, &made->arena, &made->schema, error);
  if (!status) {
    made->first_null = TALLY_NEW(&made->arena, int64_t, made->schema.ncolumns);
    made->mesh.refinements = TALLY_NEW(&made->arena, tally_refinement, made->mesh.room = 1);
    if (!made->first_null || !made->mesh.refinements)
      status = TALLY_OUT_OF_MEMORY(error, "the blocks");
  }
  if (status) {
    tally_blocks_destroy(made);
    return status;
  }
  const int64_t ndims = made->schema.ndims;
  made->layout = tally_schema_layout(&made->schema);
  made->memory = memory;
  made->param_words = tally_block_array_start(schema, schema->nblock_params);
  made->share = 1;
  made->record_words =
      TALLY_RECORD_ORIGIN + 2 * ndims + made->param_words + schema->ncolumns * (1 + ndims);
  tally_blocks_clear(made);
  *blocks = made;
  return TALLY_OK;
}

void tally_blocks_destroy(tally_blocks *blocks) {
  if (!blocks) return;
  tally_arena_free(&blocks->arena);
  free(blocks->records);
  free(blocks);
}

/* Removes the blocks numbered `first` and later from the record of columns whose `data` is NULL. */
static void forget_nulls(tally_blocks *blocks, int64_t first) {
  for (int32_t c = 0; c < blocks->schema.ncolumns; c++)
    if (blocks->first_null[c] >= first) blocks->first_null[c] = -1;
}

void tally_blocks_clear(tally_blocks *blocks) {
  if (!blocks) return;
  blocks->count = blocks->added = blocks->elements = 0;
  blocks->contents = (tally_hash){0};
  blocks->mesh.first_without_ghosts = -1;
  blocks->mesh.with_ghosts = blocks->mesh.nrefinements = 0;
  forget_nulls(blocks, 0);
}

static tally_status reserve(tally_blocks *blocks, int64_t more, tally_error *error) {
  if (more <= blocks->capacity - blocks->count) return TALLY_OK;
  const int64_t capacity = more < blocks->count ? 2 * blocks->count : more + blocks->count;
  int64_t *records =
      realloc(blocks->records, (size_t)(capacity * blocks->record_words) * sizeof *records);
  if (!records) return TALLY_OUT_OF_MEMORY(error, "the list of blocks");
  blocks->records = records;
  blocks->capacity = capacity;
  return TALLY_OK;
}

static tally_status count_elements(const tally_block *block, int ndims, int64_t number,
                                   int64_t *count, tally_error *error) {
  bool empty = false;
  bool overflows = false;
  *count = 1;
  for (int d = 0; d < ndims; d++) {
    const int64_t extent = block->extent[d];
    int64_t last = 0;
    if (extent < 0)
      return BAD_BLOCK(error, number, "extent %d is negative (%" PRId64 ")", d, extent);
    if (extent && __builtin_add_overflow(block->origin[d], extent - 1, &last))
      return BAD_BLOCK(error, number, "origin + extent overflows 64 bits in dimension %d", d);
    empty = empty || extent == 0;
    overflows = overflows || __builtin_mul_overflow(*count, extent, count);
  }
  /* Without this, a schema that forgot `ndims` would silently reduce one row of each block. */
  for (int d = ndims; d < TALLY_MAX_DIMS; d++)
    if (block->extent[d] != 0 && block->extent[d] != 1)
      return BAD_BLOCK(error, number, "extent %d is set, but the schema's `ndims` is %d", d, ndims);
  if (empty) *count = 0;
  if (!empty && overflows)
    return BAD_BLOCK(error, number, "the product of its extents overflows %d bits", 64);
  return TALLY_OK;
}

static tally_status record_views(tally_blocks *blocks, const tally_block *block, int64_t *words,
                                 tally_error *error) {
  const tally_schema *schema = &blocks->schema;
  const int ndims = schema->ndims;
  if (schema->ncolumns && !block->views)
    return BAD_BLOCK(error, blocks->added, "`%s` is NULL", "views");
  for (int32_t c = 0; c < schema->ncolumns; c++, words += 1 + ndims) {
    const tally_column *column = &schema->columns[c];
    const tally_view *view = &block->views[c];
    words[0] = (intptr_t)view->data;
    if (column->fill || !view->data) {
      memset(words + 1, 0, ndims * sizeof *words);
      if (!column->fill && blocks->first_null[c] < 0) blocks->first_null[c] = blocks->added;
    } else if (!tally_mesh_strides(schema, block, c, words + 1)) {
      return BAD_BLOCK(error, blocks->added,
                       "the extents and strides of column '%s' overflow the address space",
                       column->name);
    }
  }
  return TALLY_OK;
}

static tally_status record_params(const tally_blocks *blocks, const tally_block *block,
                                  int64_t *words, tally_error *error) {
  const tally_schema *schema = &blocks->schema;
  if (schema->nblock_params && !block->params)
    return BAD_BLOCK(error, blocks->added, "`params` is NULL, but the schema declares '%s'",
                     schema->block_params[0].name);
  int64_t *array = words + schema->nblock_params;
  for (int32_t p = 0; p < schema->nblock_params; p++) {
    const tally_param *param = &schema->block_params[p];
    const bool is_array = tally_array_ndims(param->type);
    tally_word word = {0};
    tally_error cause;
    if (is_array ? tally_describe_array(param, block->params[p], array, &cause)
                 : tally_param_word(param, block->params[p], &word, &cause))
      return BAD_BLOCK(error, blocks->added, "%s", cause.message);
    words[p] = word.integer;
    if (!is_array) continue;
    array[TALLY_ARRAY_MEMORY] = blocks->memory;
    array += TALLY_ARRAY_WORDS;
  }
  return TALLY_OK;
}

static tally_status append(tally_blocks *blocks, const tally_block *block, tally_error *error) {
  const int ndims = blocks->schema.ndims;
  int64_t count = 0;
  TALLY_TRY(tally_check_reserved(block->reserved, sizeof block->reserved, "a block", error));
  TALLY_TRY(count_elements(block, ndims, blocks->added, &count, error));
  if (count == 0) return TALLY_OK;
  if (count > MAX_ELEMENTS - blocks->elements)
    return BAD_BLOCK(error, blocks->added, "the number of elements overflows the limit of %" PRId64,
                     MAX_ELEMENTS);

  int64_t *record = blocks->records + blocks->count * blocks->record_words;
  record[TALLY_RECORD_START] = blocks->elements;
  record[TALLY_RECORD_COUNT] = count;
  record[TALLY_RECORD_ID] = block->id;
  record[TALLY_RECORD_NUMBER] = blocks->added;
  TALLY_TRY(tally_mesh_enter(blocks, block->mesh, &record[TALLY_RECORD_REFINEMENT], error));
  int64_t *origin = record + TALLY_RECORD_ORIGIN;
  int64_t *extent = origin + ndims;
  int64_t *params = extent + ndims;
  memcpy(origin, block->origin, ndims * sizeof *origin);
  memcpy(extent, block->extent, ndims * sizeof *extent);
  TALLY_TRY(record_params(blocks, block, params, error));
  TALLY_TRY(record_views(blocks, block, params + blocks->param_words, error));

  for (int64_t w = TALLY_RECORD_ID; w < blocks->record_words; w++)
    tally_hash_add(&blocks->contents, record[w]);
  blocks->elements += count;
  blocks->count++;
  return TALLY_OK;
}

/* Removes the blocks that were appended since `before`, and keeps the memory that they took. */
static void undo(tally_blocks *blocks, const tally_blocks *before) {
  const tally_blocks after = *blocks;
  *blocks = *before;
  blocks->arena = after.arena;
  blocks->mesh = after.mesh;
  blocks->mesh.nrefinements = before->mesh.nrefinements;
  forget_nulls(blocks, before->added);
}

tally_status tally_blocks_add(tally_blocks *blocks, const tally_block *list, int64_t count,
                              tally_error *error) {
  TALLY_REQUIRE(blocks, error);
  if (count < 0)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the count of blocks is negative (%" PRId64 ")",
                      count);
  if (count == 0) return TALLY_OK;
  TALLY_REQUIRE(list, error);
  if (count > PTRDIFF_MAX / 32 / blocks->record_words - blocks->count)
    return TALLY_FAIL(error, TALLY_ERROR_ARGUMENT, "the size of %" PRId64 " blocks overflows",
                      count);
  TALLY_TRY(reserve(blocks, count, error));

  const tally_blocks before = *blocks;
  for (int64_t b = 0; b < count; b++, blocks->added++) {
    const tally_status status = append(blocks, &list[b], error);
    if (status) {
      undo(blocks, &before);
      return status;
    }
  }
  for (int64_t r = before.count; r < blocks->count; r++) {
    const int64_t number = tally_blocks_info(blocks, r).number;
    tally_mesh_note_ghosts(blocks, list[number - before.added].mesh, number);
  }
  return TALLY_OK;
}

/* Schemas, plans, blocks, contexts and results. tally.h has the conventions. */
#ifndef TALLY_CORE_H
#define TALLY_CORE_H

#include "tally/linkage.h"

#include <stdint.h>

TALLY_BEGIN_DECLARATIONS

/* The library's version, as "major.minor.patch". */
const char *tally_version(void);

enum {
  TALLY_MAX_DIMS = 8,
  TALLY_MAX_ARRAY_DIMS = 3, /* of an array parameter */
  TALLY_MAX_COLUMNS = 1024,
  TALLY_MAX_OUTPUTS = 4096,
  TALLY_MAX_NESTING = 200,
  TALLY_MAX_REACH = 1048576, /* the size of an offset, as in u[1, 0, 0] */
  TALLY_MAX_LEVELS = 256,    /* of refinement, in one list of blocks */
  TALLY_MAX_GROUPS = 256,
  TALLY_MAX_KEYS = 64,         /* different ones, in all groups */
  TALLY_MAX_CELLS = 268435456, /* in all tables of a plan with groups or stages */
  TALLY_MAX_STAGES = 16,
  TALLY_MAX_EXPANSION = 262144, /* values and operations, in all calls of a plan's own functions */
  TALLY_MAX_TEXT = 1048576      /* bytes of plan text */
};

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum tally_status {
  TALLY_OK = 0,
  TALLY_ERROR_ARGUMENT = 1, /* a null pointer, an overflowing size, an unknown name, ... */
  TALLY_ERROR_PLAN = 2,     /* the plan text is wrong; see `line` and `column` */
  TALLY_ERROR_LIMIT = 3,    /* one of the TALLY_MAX_ limits is exceeded */
  TALLY_ERROR_MEMORY = 4,   /* an allocation failed, or would exceed the workspace limit */
  TALLY_ERROR_TARGET = 5,   /* the target is unusable, or cannot do what was asked */
  TALLY_ERROR_MISMATCH = 6, /* objects that do not belong together */
  TALLY_ERROR_CALLBACK = 7, /* a callback returned nonzero */
  TALLY_ERROR_KEY = 8,      /* a key is out of range; the message has its position */
  TALLY_ERROR_CAPACITY = 9, /* an output is too small; the call reports the size that it needs */
  TALLY_ERROR_MPI = 10,     /* an MPI call failed, or another rank did (tally_mpi.h) */
  TALLY_ERROR_RANGE = 11,   /* a type cannot hold a value, or an index is outside its array */
  TALLY_ERROR_FILE = 12     /* a file cannot be read or written, or is another run's */
} tally_status;

/* Written only by a call that fails. */
typedef struct tally_error {
  tally_status status;
  int32_t line, column; /* in the plan text, from 1; 0 if the error has no place there */
  char message[500];    /* complete in itself, with the line and column if there are any */
} tally_error;

/* ---- Schema: the names that plans may use ---------------------------------------------------- */

/* Values are computed in double, int64_t and uint64_t, whatever the column holds. */
typedef enum tally_type TALLY_ANY_INT {
  TALLY_F64 = 0,
  TALLY_F32 = 1,
  TALLY_I8 = 2,
  TALLY_U8 = 3,
  TALLY_I16 = 4,
  TALLY_U16 = 5,
  TALLY_I32 = 6,
  TALLY_U32 = 7,
  TALLY_I64 = 8,
  TALLY_U64 = 9
} tally_type;

/* Consecutive elements of one block, along one dimension. */
typedef struct tally_tile {
  int64_t block_id;
  int64_t index[TALLY_MAX_DIMS]; /* global index of the first element */
  int64_t count;
  int32_t dimension; /* the index that advances from one element to the next */
} tally_tile;

/* Writes a computed column's `tile->count` values, as double or int64_t. It is called from several
 * threads at once, also for elements that a filter excludes. `block_data` is the `data` of the
 * block's view of this column, which Tally does not interpret. Returning nonzero fails the call. */
typedef int (*tally_fill)(void *user, const void *block_data, const tally_tile *tile, void *values);

typedef struct tally_column {
  const char *name;
  tally_type type;
  tally_fill fill; /* makes this a computed column: TALLY_F64 or TALLY_I64, on the CPU only */
  void *user;      /* passed to `fill` */
  int64_t reserved[2];
} tally_column;

/* Any type with one of these, as in TALLY_F32 | TALLY_ARRAY_3D, is that of an array parameter
 * (docs/lookups.md). */
enum { TALLY_ARRAY_1D = 16, TALLY_ARRAY_2D = 32, TALLY_ARRAY_3D = 48 };

typedef struct tally_param {
  const char *name;
  tally_type type; /* TALLY_F64, TALLY_I64 or TALLY_U64; or that of an array */
} tally_param;

/* A parameter's value. Set the field of its declared type and leave the other zero. That of an
 * array comes from tally_value_of_array. */
typedef struct tally_value {
  double real;
  int64_t integer; /* of TALLY_U64, the same 64 bits */
} tally_value;

typedef struct tally_schema {
  const tally_column *columns;
  int32_t ncolumns;
  int32_t ndims;             /* dimensions of every block; 0 means 1 */
  const tally_param *params; /* given with each call */
  int32_t nparams;
  const tally_param *block_params; /* given with each block */
  int32_t nblock_params;
  int64_t reserved[4];
} tally_schema;

/* ---- Plans ----------------------------------------------------------------------------------- */

typedef struct tally_plan tally_plan;

typedef struct tally_plan_options {
  const char *const *outputs; /* keep only these; what they do not need is not computed or read */
  int32_t noutputs;           /* 0 keeps all */
  /* Nonzero gives the same bits on every target, however the data is divided among threads, blocks
   * and ranks (docs/exact.md). */
  int32_t exact;
  int32_t drop_keys;   /* nonzero drops an element whose `by` key is out of range, with no error */
  int32_t elementwise; /* nonzero gives outputs a value for each element, for tally/steps.h */
  int64_t reserved[8];
} tally_plan_options;

typedef enum tally_kind { TALLY_REAL = 0, TALLY_INTEGER = 1, TALLY_POSITION = 2 } tally_kind;

typedef struct tally_output {
  const char *name; /* lives as long as the plan */
  tally_kind kind;
  int64_t optional;    /* nonzero for an integer that has no value if its at() selects nothing */
  int64_t is_unsigned; /* nonzero for an integer from 0 to 2^64 - 1, such as max() of a u64 */
} tally_output;

/* Compiles `text`. `options` may be NULL. */
tally_status tally_plan_create(const tally_schema *schema, const char *text,
                               const tally_plan_options *options, tally_plan **plan,
                               tally_error *error);
void tally_plan_destroy(tally_plan *plan);

/* The outputs, numbered from 0 in the order of the text. A NULL plan has none. */
int32_t tally_plan_output_count(const tally_plan *plan);
tally_status tally_plan_output(const tally_plan *plan, int32_t number, tally_output *output,
                               tally_error *error);

/* The number of stages: 1, or more if a reduction or an elementwise output uses another reduction.
 * Each stage is one pass over the data, or a few if it has a quantile. A NULL plan has none. */
int32_t tally_plan_stages(const tally_plan *plan);

/* The text of a ready-made plan, such as "beam", "norms" or "vorticity" (docs/presets.md).
 * It is never freed. */
tally_status tally_preset(const char *name, const char **text, tally_error *error);

/* ---- Blocks ---------------------------------------------------------------------------------- */

typedef struct tally_blocks tally_blocks;

typedef enum tally_memory {
  TALLY_HOST = 0,   /* a device context streams it through a bounded buffer */
  TALLY_DEVICE = 1, /* from tally_allocate, cudaMalloc, hipMalloc or omp_target_alloc */
  TALLY_SHARED = 2  /* managed, pinned or an APU's: every target uses it in place */
} tally_memory;

/* One column of one block. Bytes that are not elements of the view, or ghost cells that the block
 * declares, are never read. */
typedef struct tally_view {
  /* The element at the block's origin, at any alignment. It may be NULL if no plan reads it. */
  const void *data;
  /* Bytes between neighbours in each dimension: any sign, or 0 to broadcast. NULL means packed,
   * with the last dimension fastest. */
  const int64_t *strides;
} tally_view;

/* Where the entries of an array parameter lie. No other bytes are read. */
typedef struct tally_array_param {
  const void *data;                     /* the entry at the origin; entries must be aligned */
  int64_t extent[TALLY_MAX_ARRAY_DIMS]; /* entries in each dimension */
  int64_t origin[TALLY_MAX_ARRAY_DIMS]; /* the index of the first */
  const int64_t *strides;               /* as in a view */
  /* For a call's parameter; a block's is in the memory of its list. A device copies a host array to
   * its workspace for each call. */
  tally_memory memory;
  tally_type type; /* 0, or with its TALLY_ARRAY_ constant to have it compared with the schema's */
  int64_t reserved[2];
} tally_array_param;

/* The value of an array parameter. It refers to `array`, which is read by the call that is given
 * the value, or for a block's parameter by tally_blocks_add. */
tally_value tally_value_of_array(const tally_array_param *array);

typedef struct tally_block {
  int64_t extent[TALLY_MAX_DIMS]; /* elements in each dimension; a block may be empty */
  int64_t origin[TALLY_MAX_DIMS]; /* global index of its first element */
  int64_t id;                     /* reported in positions, and breaks their ties */
  const tally_view *views;        /* one per column of the schema */
  const tally_value *params;      /* one per block parameter of the schema */
  const struct tally_mesh *mesh;  /* its ghost cells and refinement (tally/meshes.h), or NULL */
  int64_t reserved[1];
} tally_block;

/* Makes an empty list, for any plan whose schema has the same dimensions, columns and block
 * parameters. All its views point into `memory`. */
tally_status tally_blocks_create(const tally_schema *schema, tally_memory memory,
                                 tally_blocks **blocks, tally_error *error);
void tally_blocks_destroy(tally_blocks *blocks);

/* Checks and appends `count` blocks: all of them, or none. */
tally_status tally_blocks_add(tally_blocks *blocks, const tally_block *list, int64_t count,
                              tally_error *error);

/* Empties the list and keeps its storage, so that refilling it after a regrid allocates only if it
 * has grown. */
void tally_blocks_clear(tally_blocks *blocks);

/* ---- Contexts -------------------------------------------------------------------------------- */

typedef struct tally_context tally_context;

/* Which of the caller's GPU work must finish before a call touches device or shared memory. */
typedef enum tally_wait {
  TALLY_WAIT_DEVICE = 0, /* all that has been submitted to the GPU, on any stream */
  TALLY_WAIT_STREAM = 1, /* that of one stream */
  TALLY_WAIT_NONE = 2    /* none: the caller has synchronised already */
} tally_wait;

typedef struct tally_context_options {
  int32_t threads;         /* default: OMP_NUM_THREADS, or one per core the process may use */
  int32_t bind_threads;    /* nonzero pins each thread, the caller too, to a core during calls */
  const char *isa;         /* "baseline", "avx2" or "avx512"; default: TALLY_ISA, or the widest */
  int64_t tile;            /* elements per CPU tile, at most 1024; default: from the caches */
  int64_t workspace_limit; /* bytes, host and device together; default: no limit */
  int64_t stream_bytes;    /* size of each batch in which host data reaches a device */
  /* The other processes on this node, so that the context takes only its share of the cores.
   * tally_mpi_context_create sets this field. */
  const struct tally_processes *processes;
  tally_wait wait;
  void *stream; /* the cudaStream_t or hipStream_t of TALLY_WAIT_STREAM */
  int64_t reserved[6];
} tally_context_options;

/* What a context runs on. The strings live as long as the context. */
typedef struct tally_context_info {
  const char *target;   /* the one in use: "cpu", "emu" or "gpu:N" */
  const char *fallback; /* why the targets listed before it were passed over, or "" */
  const char *device;   /* the device's name, or "" on the CPU */
  const char *isa;      /* the CPU's instruction set in use */
  int32_t threads;      /* the most CPU threads that a call uses */
  tally_memory memory;  /* what tally_allocate returns */
  tally_wait wait;      /* `wait` and `stream` as they were last set */
  void *stream;
  int64_t reserved[6];
} tally_context_info;

typedef struct tally_statistics {
  /* Totals since the context was created. */
  int64_t calls;        /* calls that succeeded */
  int64_t device_calls; /* the successful calls that ran on a device */
  int64_t elements;
  int64_t passes;      /* passes over the data */
  int64_t allocations; /* allocations of workspace, on host or device */
  int64_t launches;
  int64_t copies_to_device, bytes_to_device;
  int64_t copies_to_host, bytes_to_host;
  int64_t bytes_streamed; /* host data sent through the bounded buffer */
  /* The workspace that the context holds now, and the teams, threads and tile size of its last
   * call. */
  int64_t workspace_bytes;
  int64_t teams;   /* on a device; 1 on the CPU */
  int64_t threads; /* per team */
  int64_t tile;    /* elements */
  int64_t reserved[16];
} tally_statistics;

/* `target` is one of these, or a comma-separated list of which the first usable one is taken:
 *
 *   cpu          threads and SIMD on the host
 *   gpu, gpu:N   an accelerator, through OpenMP offload
 *   emu          the GPU's kernels on LLVM's host offload plugin, for testing
 *   auto         TALLY_TARGET if it is set; otherwise "gpu,cpu", with host data left to the CPU
 *
 * NULL means "auto". `options` may be NULL. No call changes the caller's current CUDA or HIP
 * device.
 */
tally_status tally_context_create(const char *target, const tally_context_options *options,
                                  tally_context **context, tally_error *error);
void tally_context_destroy(tally_context *context);

/* Frees the workspace that a context keeps between calls. Later calls allocate what they need. */
void tally_context_trim(tally_context *context);

tally_status tally_context_describe(const tally_context *context, tally_context_info *info,
                                    tally_error *error);
tally_status tally_context_statistics(const tally_context *context, tally_statistics *statistics,
                                      tally_error *error);

/* Replaces the options `wait` and `stream`, for the calls that follow. */
tally_status tally_context_set_wait(tally_context *context, tally_wait wait, void *stream,
                                    tally_error *error);

/* Waits for the caller's GPU work, as a call on shared memory would, so that the host can then use
 * managed memory itself. */
tally_status tally_context_wait(tally_context *context, tally_error *error);

/* Sets `gpu` to the N of the target "gpu:N" that owns this device or managed memory. It is -1 for
 * other memory, and if the context's target is not a GPU. N may differ from CUDA's or HIP's number.
 */
tally_status tally_locate(tally_context *context, const void *memory, int32_t *gpu,
                          tally_error *error);

/* Allocates memory on the context's target, so that the same program can run on any target. It is
 * aligned to 64 bytes and not initialised. On the CPU, each part of it is first touched by the
 * thread that will reduce it, and successive arrays are staggered across the cache's sets. */
tally_status tally_allocate(tally_context *context, int64_t bytes, void **memory,
                            tally_error *error);
void tally_free(tally_context *context, void *memory);

/* Copy between host memory and memory on the context's target. */
tally_status tally_copy_in(tally_context *context, void *target, const void *host, int64_t bytes,
                           tally_error *error);
tally_status tally_copy_out(tally_context *context, void *host, const void *target, int64_t bytes,
                            tally_error *error);

/* ---- Results --------------------------------------------------------------------------------- */

typedef struct tally_result tally_result;

typedef struct tally_position {
  int64_t found; /* 0 if no element was selected; the other fields are then 0 */
  int64_t block_id;
  int64_t index[TALLY_MAX_DIMS];
} tally_position;

/* Makes an empty result. Nothing done to it afterwards allocates. If the plan has a `by` line, the
 * result is a table, which tally/tables.h reads. */
tally_status tally_result_create(const tally_plan *plan, tally_result **result, tally_error *error);
void tally_result_destroy(tally_result *result);

/* Makes the result empty again, and forgets the parameters that it was reduced with. */
void tally_result_reset(tally_result *result);

/* Runs the result's plan over `blocks`, and adds them to what the result holds.
 *
 * `params` has one value per call parameter of the schema, and may be NULL if the plan uses none. A
 * parameter must keep its value from call to call, until a reset, if an output uses it outside a
 * reduction (as c in `e = c * sum(x)`) or if it sets the bins of a key. Before the first call, such
 * parameters read as 0.
 *
 * It returns when the work is done. Inside an OpenMP parallel region, a CPU context uses the
 * calling thread alone. */
tally_status tally_reduce(tally_context *context, const tally_blocks *blocks,
                          const tally_value *params, tally_result *result, tally_error *error);

/* Adds the elements of `from` to `into`. Their plans need not be the same object, but must have the
 * same options, outputs and text, apart from comments and spacing. */
tally_status tally_result_merge(tally_result *into, const tally_result *from, tally_error *error);

/* A result as bytes, to send to another process or to store. They carry a format version, the
 * plan's identity and a checksum, and need no alignment. The size depends on the plan and the shape
 * alone. Unpacking replaces what `result` holds, and refuses bytes that are cut short, corrupt or
 * another plan's. The plan may have been edited, if it has no stages and its reductions, filters
 * and keys are the same: outputs may be renamed, reordered, or computed from those reductions anew.
 */
int64_t tally_result_packed_size(const tally_result *result);
tally_status tally_result_pack(const tally_result *result, void *bytes, int64_t size,
                               tally_error *error);
tally_status tally_result_unpack(tally_result *result, const void *bytes, int64_t size,
                                 tally_error *error);

/* Read an output, at any time and any number of times. An integer output that is read as a real is
 * rounded, and a real one that is read as an integer is truncated. An integer has no value if its
 * at() selected no element, and then reads as the real NaN. Reading an integer from a missing
 * value, from NaN, or from a value that the type cannot hold is TALLY_ERROR_RANGE. Only an integer
 * can be read as unsigned. */
tally_status tally_result_real(tally_result *result, const char *name, double *value,
                               tally_error *error);
tally_status tally_result_integer(tally_result *result, const char *name, int64_t *value,
                                  tally_error *error);
tally_status tally_result_unsigned(tally_result *result, const char *name, uint64_t *value,
                                   tally_error *error);
tally_status tally_result_position(tally_result *result, const char *name, tally_position *position,
                                   tally_error *error);

/* Reads an integer of up to 2^106 in size, such as a sum beyond 64 bits, as high * 2^64 + low. */
tally_status tally_result_wide(tally_result *result, const char *name, int64_t *high, uint64_t *low,
                               tally_error *error);

TALLY_END_DECLARATIONS

#endif

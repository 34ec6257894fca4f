/* Streams and events. All pending work is in one list, in the order in which it was queued. */
#include "driver/streams.h"

#include "device/fault.h"

#include <stdalign.h>
#include <stdlib.h>

/* A GPU's legacy default stream and its blocking streams wait for each other's earlier work. */
typedef enum stream_kind { LEGACY, BLOCKING, NON_BLOCKING } stream_kind;

struct CUstream_st {
  int gpu;
  stream_kind kind;
};

struct CUevent_st {
  int64_t work; /* the number of the work that it follows, or 0 */
};

typedef struct work {
  struct work *next;
  int64_t number;
  int64_t awaited; /* the number of work on another stream that comes first, or 0 */
  CUstream stream;
  void (*run)(void *argument); /* NULL for work that only orders other work */
  alignas(max_align_t) char argument[];
} work;

static work *pending;
static int64_t queued;

CUstream gpusim_stream(CUstream handle) {
  static struct CUstream_st legacy[GPUSIM_MAX_GPUS];
  static _Thread_local struct CUstream_st per_thread[GPUSIM_MAX_GPUS];
  const bool own = handle == CU_STREAM_PER_THREAD;
  if (handle && handle != CU_STREAM_LEGACY && !own) return handle;
  const int gpu = gpusim_current_gpu();
  if (gpu == GPUSIM_NO_GPU) return NULL;
  CUstream stream = own ? &per_thread[gpu] : &legacy[gpu];
  *stream = (struct CUstream_st){gpu, own ? BLOCKING : LEGACY};
  return stream;
}

int gpusim_stream_gpu(CUstream stream) { return stream->gpu; }

static work *append(CUstream stream, void (*run)(void *argument), size_t bytes) {
  work **end = &pending;
  while (*end) end = &(*end)->next;
  *end = gpusim_resize(NULL, 0, sizeof(work) + bytes);
  **end = (work){.number = ++queued, .stream = stream, .run = run};
  return *end;
}

void *gpusim_enqueue(CUstream stream, void (*run)(void *argument), size_t bytes) {
  return append(stream, run, bytes)->argument;
}

static bool must_precede(const work *earlier, const work *later) {
  CUstream a = earlier->stream, b = later->stream;
  if (a == b || earlier->number == later->awaited) return true;
  return a->gpu == b->gpu &&
         ((a->kind == LEGACY && b->kind == BLOCKING) || (a->kind == BLOCKING && b->kind == LEGACY));
}

/* Does this work, after whatever must precede it, and leaves the rest pending. */
static void finish(work *wanted) {
  work **link = &pending;
  while (*link != wanted) {
    if (must_precede(*link, wanted))
      finish(*link), link = &pending;
    else
      link = &(*link)->next;
  }
  *link = wanted->next;
  if (wanted->run) wanted->run(wanted->argument);
  free(wanted);
}

void gpusim_finish_stream(CUstream stream) { finish(append(stream, NULL, 0)); }

void gpusim_finish_gpu(int gpu) {
  for (work *next = pending; next;) {
    if (next->stream->gpu == gpu)
      finish(next), next = pending;
    else
      next = next->next;
  }
}

CUresult cuCtxSynchronize(void) {
  GPUSIM_ENTER_ON(gpu);
  gpusim_state.counters.device_waits++;
  gpusim_finish_gpu(gpu);
  return (CUresult)gpusim_state.settings.sticky_error;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
  GPUSIM_ENTER_ON(gpu);
  *phStream = gpusim_resize(NULL, 0, sizeof(struct CUstream_st));
  **phStream = (struct CUstream_st){gpu, Flags & CU_STREAM_NON_BLOCKING ? NON_BLOCKING : BLOCKING};
  return CUDA_SUCCESS;
}

static void free_stream(void *argument) { free(*(CUstream *)argument); }

/* The stream lasts until its work is done. */
CUresult cuStreamDestroy(CUstream hStream) {
  GPUSIM_ENTER;
  for (const work *next = pending; next; next = next->next)
    if (next->stream == hStream) {
      *(CUstream *)gpusim_enqueue(hStream, free_stream, sizeof(CUstream)) = hStream;
      return CUDA_SUCCESS;
    }
  free(hStream);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
  GPUSIM_ENTER_STREAM(stream, hStream);
  *pctx = gpusim_primary_context(stream->gpu);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
  GPUSIM_ENTER_STREAM(stream, hStream);
  gpusim_state.counters.stream_waits++;
  gpusim_finish_stream(stream);
  return (CUresult)gpusim_state.settings.sticky_error;
}

/* Asking counts as waiting, since a caller that polls must see the work end. */
CUresult cuStreamQuery(CUstream hStream) { return cuStreamSynchronize(hStream); }

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
  (void)Flags;
  GPUSIM_ENTER_STREAM(stream, hStream);
  append(stream, NULL, 0)->awaited = hEvent->work;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
  (void)Flags;
  GPUSIM_ENTER_ON(gpu);
  *phEvent = gpusim_resize(NULL, 0, sizeof(struct CUevent_st));
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  GPUSIM_ENTER_STREAM(stream, hStream);
  hEvent->work = append(stream, NULL, 0)->number;
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent hEvent) {
  GPUSIM_ENTER;
  work *recorded = pending;
  while (recorded && recorded->number != hEvent->work) recorded = recorded->next;
  if (recorded) finish(recorded);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
  free(hEvent);
  return CUDA_SUCCESS;
}

/* LLVM asks for this one without the suffix that cuda.h adds. */
#undef cuEventDestroy
GPUSIM_EXPORT __attribute__((alias("cuEventDestroy_v2"))) CUresult cuEventDestroy(CUevent hEvent);

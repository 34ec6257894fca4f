/* AMD's HSA runtime, on which both LLVM's runtime and HIP are built. An ordinal counts its agents
 * that are GPUs. */
#include "base/error.h"
#include "offload/runtime/drivers/hip.h"
#include "offload/runtime/libraries.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define DRIVER "libhsa-runtime64"

/* From hsa.h and hsa_ext_amd.h. An agent is a struct of one word, and is passed as the word is. */
enum {
  AGENT_ARCHITECTURE = 0,
  AGENT_KIND = 17,
  AGENT_COMPUTE_UNITS = 0xA002,
  AGENT_PCI_LOCATION = 0xA006,
  AGENT_PRODUCT_NAME = 0xA009,
  AGENT_PCI_DOMAIN = 0xA00F
};
enum { KIND_GPU = 1 };
enum { POINTER_UNKNOWN = 0, POINTER_ALLOCATED = 1, POINTER_IPC = 4, POINTER_MAPPED = 6 };

typedef struct pointer_info {
  uint32_t size, type;
  uintptr_t agent_base, host_base;
  size_t bytes;
  void *user;
  uint64_t owner;
  uint32_t flags;
} pointer_info;

static struct {
  int (*start)(void);
  int (*each_agent)(int (*visit)(uint64_t agent, void *data), void *data);
  int (*agent)(uint64_t agent, int attribute, void *value);
  int (*pointer)(uintptr_t address, pointer_info *info, void *allocate, void *nreaders,
                 void *readers);
} hsa;

static const tally_import functions[] = {{"hsa_init", (void *)&hsa.start},
                                         {"hsa_iterate_agents", (void *)&hsa.each_agent},
                                         {"hsa_agent_get_info", (void *)&hsa.agent},
                                         {"hsa_amd_pointer_info", (void *)&hsa.pointer},
                                         {NULL}};

static tally_imports imports = {DRIVER, functions};

/* Filled once. */
static struct {
  int count;
  uint64_t agent[TALLY_MAX_GPUS];
  tally_bus_id bus[TALLY_MAX_GPUS];
} gpus;

static uint32_t attribute(uint64_t agent, int which) {
  uint32_t value = 0;
  return hsa.agent(agent, which, &value) == 0 ? value : 0;
}

static int add_agent(uint64_t agent, void *unused) {
  (void)unused;
  if (attribute(agent, AGENT_KIND) != KIND_GPU || gpus.count == TALLY_MAX_GPUS) return 0;
  const uint32_t at = attribute(agent, AGENT_PCI_LOCATION);
  snprintf(gpus.bus[gpus.count].text, sizeof gpus.bus->text, "%04x:%02x:%02x.%x",
           attribute(agent, AGENT_PCI_DOMAIN) & 0xffff, at >> 8 & 0xff, at >> 3 & 0x1f, at & 7);
  gpus.agent[gpus.count++] = agent;
  return 0;
}

static void list_gpus(void) { hsa.each_agent(add_agent, NULL); }

static tally_status open_driver(const char *folder, int *count, tally_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)folder;
  if (!tally_imports_bind(&imports) && !tally_library_load(DRIVER ".so") &&
      !tally_library_load(DRIVER ".so.1"))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "no GPU driver is installed for AMD (%s.so)",
                      DRIVER);
  if (!tally_imports_bind(&imports))
    return TALLY_FAIL(error, TALLY_ERROR_TARGET, "%s.so is not a complete AMD driver", DRIVER);
  const int code = hsa.start();
  if (code != 0)
    return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                      "the AMD driver does not start (HSA error %#x; check access to /dev/kfd)",
                      (unsigned)code);
  pthread_once(&once, list_gpus);
  *count = gpus.count;
  if (*count) return TALLY_OK;
  return TALLY_FAIL(error, TALLY_ERROR_TARGET,
                    "the AMD driver sees no GPU (check rocminfo and ROCR_VISIBLE_DEVICES)");
}

static tally_gpu describe(int ordinal) {
  const uint64_t agent = gpus.agent[ordinal];
  /* A compute unit's 64 KiB of team memory serve one team. */
  tally_gpu gpu = {.bus = gpus.bus[ordinal], .teams = (int)attribute(agent, AGENT_COMPUTE_UNITS)};
  _Static_assert(sizeof gpu.name >= 64 && sizeof gpu.architecture >= 64, "HSA writes 64 bytes");
  hsa.agent(agent, AGENT_ARCHITECTURE, gpu.architecture);
  hsa.agent(agent, AGENT_PRODUCT_NAME, gpu.name);
  if (!*gpu.name) snprintf(gpu.name, sizeof gpu.name, "AMD GPU");
  return gpu;
}

/* Features may follow the architecture: "gfx90a:xnack+". */
static bool runs(const tally_gpu *gpu, const char *image, size_t length) {
  const size_t own = strlen(gpu->architecture);
  return strncmp(image, gpu->architecture, own) == 0 && (own == length || image[own] == ':');
}

static int ordinal_at(tally_bus_id bus) {
  for (int ordinal = 0; ordinal < gpus.count; ordinal++)
    if (strcasecmp(gpus.bus[ordinal].text, bus.text) == 0) return ordinal;
  return TALLY_NONE;
}

static tally_driver_memory locate(uintptr_t address) {
  pointer_info info = {.size = sizeof info};
  if (hsa.pointer(address, &info, NULL, NULL, NULL) != 0) info.type = POINTER_UNKNOWN;
  /* hipMallocAsync and hipMemMap give mapped memory, for which HSA reports no true base. */
  if (info.type == POINTER_MAPPED) info.agent_base = address, info.bytes = 1;
  if (info.type == POINTER_ALLOCATED || info.type == POINTER_IPC || info.type == POINTER_MAPPED)
    for (int ordinal = 0; ordinal < gpus.count; ordinal++)
      if (gpus.agent[ordinal] == info.owner)
        return (tally_driver_memory){true, true, ordinal, info.agent_base,
                                     info.agent_base + info.bytes};
  /* To HSA, managed memory is the host's, or unknown. */
  const int owner = ordinal_at(tally_hip_managed_owner(address));
  const bool known = info.type != POINTER_UNKNOWN || owner != TALLY_NONE;
  return (tally_driver_memory){known, false, owner, address, address + 1};
}

static int callers_gpu(void) { return ordinal_at(tally_hip_current_gpu()); }

static tally_status wait_for(int ordinal, tally_pending pending, tally_error *error) {
  return tally_hip_wait(ordinal == TALLY_NONE ? NULL : &gpus.bus[ordinal], pending, error);
}

const tally_driver tally_amd_driver = {
    .vendor = TALLY_VENDOR_AMD,
    .advice = "it needs " DRIVER ".so, without a version, on the library path",
    .open = open_driver,
    .describe = describe,
    .runs = runs,
    .locate = locate,
    .callers_gpu = callers_gpu,
    .wait = wait_for,
};

/* The functions of AMD's HSA runtime that Tally calls, over the simulated GPUs. Agent 0 is the CPU,
 * and agent k + 1 is GPU k. Like HSA, it does not know managed memory. GPU 1 is a partition, whose
 * PCI function HIP does not report. GPU 2's memory is mapped, as hipMallocAsync's is. */
#include <cuda.h>
#include <gpusim.h>
#include <stdio.h>

enum { HSA_INVALID_ARGUMENT = 0x1001, HSA_OUT_OF_RESOURCES = 0x1008 };
enum { POINTER_MAPPED = 6 };

int hsa_init(void) { return cuInit(0) == CUDA_SUCCESS ? 0 : HSA_OUT_OF_RESOURCES; }

int hsa_iterate_agents(int (*visit)(uint64_t agent, void *data), void *data) {
  for (int agent = 0; agent <= gpusim()->settings.gpus; agent++) visit(agent, data);
  return 0;
}

int hsa_agent_get_info(uint64_t agent, int attribute, void *value) {
  const bool has_image = (int)agent > gpusim()->settings.without_image;
  switch (attribute) {
  case 0: snprintf(value, 64, has_image ? "sm_90" : "gfx1036"); return 0; /* the image that runs */
  case 17: *(uint32_t *)value = agent > 0; return 0;
  case 0xA002: *(uint32_t *)value = 3; return 0;
  case 0xA006: *(uint32_t *)value = (uint32_t)agent << 12 | (agent == 2); return 0;
  case 0xA009: snprintf(value, 64, "Agent %d", (int)agent); return 0;
  case 0xA00F: *(uint32_t *)value = 0; return 0;
  default: return HSA_INVALID_ARGUMENT;
  }
}

typedef struct pointer_info {
  uint32_t size, type;
  uint64_t agent_base, host_base, bytes, user, owner;
} pointer_info;

int hsa_amd_pointer_info(CUdeviceptr address, pointer_info *info) {
  unsigned type = 0, managed = 0, gpu = 0;
  CUpointer_attribute attributes[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  if (info->size < sizeof *info) return HSA_INVALID_ARGUMENT;
  cuPointerGetAttributes(
      5, attributes, (void *[]){&type, &managed, &gpu, &info->agent_base, &info->bytes}, address);
  info->type = type && !managed;
  info->owner = type == CU_MEMORYTYPE_DEVICE ? gpu + 1 : 0;
  if (info->type && info->owner == 3) info->type = POINTER_MAPPED, info->agent_base = address;
  return 0;
}

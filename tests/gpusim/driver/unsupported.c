/* Functions that LLVM's plugin looks up when it starts, and that Tally never makes it call. */

enum { CUDA_ERROR_NOT_SUPPORTED = 801 };

static int refuse(void) { return CUDA_ERROR_NOT_SUPPORTED; }

__attribute__((alias("refuse"), visibility("default"))) __typeof__(refuse) cuCtxEnablePeerAccess,
    cuCtxSetLimit, cuDeviceCanAccessPeer, cuDeviceTotalMem_v2, cuLaunchHostFunc, cuMemAddressFree,
    cuMemAddressReserve, cuMemAllocAsync, cuMemCreate, cuMemFreeAsync,
    cuMemGetAllocationGranularity, cuMemGetInfo, cuMemMap, cuMemRelease, cuMemSetAccess, cuMemUnmap,
    cuMemcpyPeerAsync;

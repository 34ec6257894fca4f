// AMReX includes this header of vir-simd, which conda-forge's package lacks. The reductions use
// only what vir-simd passes on from the standard library.
#pragma once

#include <experimental/simd>

namespace vir::stdx {
using namespace std::experimental::parallelism_v2;
}

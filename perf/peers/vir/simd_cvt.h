// See simd.h. AMReX names vir::cvt, and its reductions never call it.
#pragma once

namespace vir {
template <typename T> void cvt(const T &) = delete;
}

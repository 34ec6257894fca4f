// The header as nvcc compiles it, in an AMReX that is configured for CUDA and MPI. check-cuda
// builds this without AMReX's library, of which conda-forge has no such build. So the templates are
// only compiled, and OnStream runs on the few definitions below.
#include <tally_amrex_diagnostics.hpp>

#include <AMReX_MultiFab.H>
#include <AMReX_Particles.H>
#include <AMReX_iMultiFab.H>

#include <iostream>

using tally_amrex::Attribute, tally_amrex::OnStream;

// Instantiates every template. Nothing calls it, so the linker drops it.
void add_everything(tally_amrex::Blocks &blocks, const amrex::MultiFab &state,
                    const amrex::iMultiFab &mask, const amrex::ParticleContainerPureSoA<4, 2> &soa,
                    const amrex::ParticleContainer<2, 3, 4, 2> &aos) {
  blocks.add({{"rho", state, 1, amrex::IntVect(0, 1, 0)}, {"covered", mask}},
             {.number = 1, .params = {{"dv", 0.5}}});
  blocks.add(soa, {{"x", Attribute::position, 0}, {"w", Attribute::soa_real, 3}});
  blocks.add(aos, {{"m", Attribute::aos_real, 1}, {"q", Attribute::aos_int, 2}});
  tally_amrex::keep(state.boxArray().minimalBox(), {0, 2});
}

namespace {

int synchronisations, failures;
char stream_objects[3]; // only their addresses are used
cudaStream_t stream(int index) { return reinterpret_cast<cudaStream_t>(&stream_objects[index]); }

} // namespace

// What Gpu::gpuStream() and Gpu::streamSynchronizeAll() need of AMReX's library.
namespace amrex::Gpu {

Vector<StreamManager> Device::gpu_stream_pool(2);
Vector<int> Device::gpu_stream_index(1);
Vector<Device::ExternalStream> Device::external_stream_stack;

gpuStream_t &StreamManager::getStream() { return m_stream; }
void Device::streamSynchronizeAll() noexcept { synchronisations++; }
void Device::setStreamIndex(int index) noexcept {
  gpu_stream_index[0] = index;
  gpu_stream_pool[index].getStream() = stream(index);
}

} // namespace amrex::Gpu

namespace {

void expect(const char *what, bool holds) {
  if (holds) return;
  std::cout << "FAILED: " << what << '\n';
  failures++;
}

bool waits_for(const tally_context *context, tally_wait wait, const void *wanted) {
  tally_context_info info;
  return !tally_context_describe(context, &info, nullptr) && info.wait == wait &&
         info.stream == wanted;
}

} // namespace

int main() {
  static_assert(tally_amrex::Blocks::default_memory == TALLY_DEVICE);
  static_assert(!std::is_convertible_v<OnStream &, tally_context *>);
  tally_context *context = nullptr;
  if (tally_context_create("cpu", nullptr, &context, nullptr)) return 1;

  for (const int index : {0, 1}) {
    amrex::Gpu::Device::setStreamIndex(index);
    expect("a call gets AMReX's current stream",
           waits_for(OnStream(context), TALLY_WAIT_STREAM, stream(index)));
    expect("AMReX's other streams are waited for", synchronisations == index + 1);
    expect("the default comes back", waits_for(context, TALLY_WAIT_DEVICE, nullptr));
  }

  tally_context_set_wait(context, TALLY_WAIT_STREAM, stream(2), nullptr);
  expect("AMReX's stream replaces the caller's",
         waits_for(OnStream(context), TALLY_WAIT_STREAM, stream(1)));
  expect("the caller's stream comes back", waits_for(context, TALLY_WAIT_STREAM, stream(2)));
  expect("a null context is left for the call to refuse",
         tally_reduce(OnStream(nullptr), nullptr, nullptr, nullptr, nullptr) ==
             TALLY_ERROR_ARGUMENT);
  tally_context_destroy(context);
  return failures > 0;
}

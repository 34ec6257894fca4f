// Runs a plan over the blocks of all of AMReX's ranks, or records it (docs/amrex.md). If AMReX was
// built with MPI, constructing and running are collective over its current communicator, and need
// libtally_mpi.
#ifndef TALLY_AMREX_DIAGNOSTICS_HPP
#define TALLY_AMREX_DIAGNOSTICS_HPP

#include "tally_amrex.hpp"

#ifdef AMREX_USE_MPI
#include <AMReX_ParallelContext.H>
#include <tally_mpi.h>
#endif

#include <algorithm>

namespace tally_amrex {

// The real parameters of a call, by name and in any order.
using Params = std::vector<std::pair<std::string, double>>;

struct Options {
  std::vector<std::string> params{}; // the names of the parameters that each call gives
  tally_axes axes{};                 // from keep()
  bool exact = false, drop_keys = false;
  std::string target = "auto";
};

// One dimension of an output: a kept direction, or a key.
struct Dimension {
  std::string name; // of a key
  int direction;    // -1 for a key
  std::int64_t origin, extent;
  // Of a bin: extent + 1 of them, or that many for each cell of the dimensions before it if they
  // differ from cell to cell.
  std::vector<double> edges;
};

struct Table {
  std::vector<Dimension> dimensions; // none for a single value
  std::vector<double> values;        // with the last dimension fastest
};

namespace detail {

// Calls a function of the C API, and throws its error.
template <typename Function, typename... Arguments>
void call(Function function, Arguments &&...arguments) {
  tally_error error;
  if (function(std::forward<Arguments>(arguments)..., &error))
    throw Error(error.status, error.message);
}

template <typename T, void (*destroy)(T *)> struct Destroy {
  void operator()(T *object) const { destroy(object); }
};
template <typename T, void (*destroy)(T *)> using Owned = std::unique_ptr<T, Destroy<T, destroy>>;

// What it takes to run any plan: a context, the ranks, and the names of the parameters.
class Runner {
protected:
  explicit Runner(const Options &options) : names_(options.params) {
    tally_context *context = nullptr;
#ifdef AMREX_USE_MPI
    call(tally_mpi_context_create, comm_, options.target.c_str(), nullptr, &context);
#else
    call(tally_context_create, options.target.c_str(), nullptr, &context);
#endif
    context_.reset(context);
    for (const std::string &name : names_) declared_.push_back({name.c_str(), TALLY_F64});
  }

  tally_schema schema_of(const Blocks &blocks) const {
    tally_schema schema = blocks.schema();
    schema.params = declared_.data();
    schema.nparams = std::int32_t(declared_.size());
    return schema;
  }

  static tally_plan_options plan_options(const Options &options) {
    tally_plan_options translated{};
    translated.exact = options.exact;
    translated.drop_keys = options.drop_keys;
    return translated;
  }

  // Every rank gives the same names, so all of them throw or none.
  std::vector<tally_value> in_order(const Params &params) const {
    std::vector<tally_value> values;
    for (const std::string &name : names_) {
      const auto given = std::find_if(params.begin(), params.end(),
                                      [&](const auto &param) { return param.first == name; });
      if (given == params.end())
        throw Error(TALLY_ERROR_ARGUMENT, "parameter '" + name + "' is not given a value");
      values.push_back({given->second, 0});
    }
    if (params.size() > names_.size())
      throw Error(TALLY_ERROR_ARGUMENT, "a parameter is given twice, or is not in Options::params");
    return values;
  }

#ifdef AMREX_USE_MPI
  MPI_Comm comm_ = amrex::ParallelContext::CommunicatorSub();
#endif
  Owned<tally_context, tally_context_destroy> context_;

private:
  std::vector<std::string> names_;
  std::vector<tally_param> declared_;
};

} // namespace detail

// A plan and its latest result. It may have groups, stages and quantiles. `blocks` supplies the
// schema, so later ones must have the same columns.
class Diagnostics : detail::Runner {
public:
  Diagnostics(const Blocks &blocks, const std::string &text, const Options &options = {})
      : Runner(options) {
    const tally_schema schema = schema_of(blocks);
    const tally_plan_options translated = plan_options(options);
    tally_plan *plan = nullptr;
    detail::call(tally_plan_create, &schema, text.c_str(), &translated, &plan);
    plan_.reset(plan);
    tally_result *result = nullptr;
    detail::call(tally_result_create_table, plan, &options.axes, &result);
    result_.reset(result);
  }

  // Replaces the result with that of all ranks' blocks. If one rank fails, all throw, and the
  // result is left empty.
  void run(const Blocks &blocks, const Params &params = {}) {
    const std::vector<tally_value> values = in_order(params);
#ifdef AMREX_USE_MPI
    detail::call(tally_mpi_run, OnStream(context_.get()), blocks.get(), values.data(), result(),
                 comm_);
#else
    tally_result_reset(result());
    detail::call(tally_reduce, OnStream(context_.get()), blocks.get(), values.data(), result());
#endif
  }

  double real(const std::string &name) const { return read(tally_result_real, name); }
  std::int64_t integer(const std::string &name) const { return read(tally_result_integer, name); }
  tally_position position(const std::string &name) const {
    return read(tally_result_position, name);
  }

  // The axes and keys of any output.
  std::vector<Dimension> dimensions(const std::string &name) const {
    const tally_table_info info = describe(name);
    std::vector<Dimension> dimensions;
    for (int d = 0; d < info.shape.ndims; d++) {
      const tally_dimension &own = info.dimension[d];
      std::vector<double> edges(own.edge_rows * (info.shape.extent[d] + 1));
      if (!edges.empty())
        detail::call(tally_result_edges, result(), name.c_str(), d, edges.data(),
                     std::int64_t(edges.size()));
      dimensions.push_back(
          {own.name, own.axis, own.origin, info.shape.extent[d], std::move(edges)});
    }
    return dimensions;
  }

  Table table(const std::string &name) const {
    Table table{dimensions(name), std::vector<double>(describe(name).shape.cells)};
    tally_array array{};
    array.data = table.values.data();
    detail::call(tally_result_read, result(), name.c_str(), &array);
    return table;
  }

  int stages() const { return tally_plan_stages(plan()); }

  // For the rest of the C API.
  const tally_plan *plan() const { return plan_.get(); }
  tally_result *result() const { return result_.get(); }

private:
  template <typename T>
  T read(tally_status (*function)(tally_result *, const char *, T *, tally_error *),
         const std::string &name) const {
    T value{};
    detail::call(function, result(), name.c_str(), &value);
    return value;
  }

  tally_table_info describe(const std::string &name) const {
    tally_table_info info{};
    detail::call(tally_result_table, result(), name.c_str(), &info);
    return info;
  }

  detail::Owned<tally_plan, tally_plan_destroy> plan_;
  detail::Owned<tally_result, tally_result_destroy> result_;
};

// Writes time series of a plan in `file` into `folder` (docs/recorder.md). `recording` is as in C,
// except that its `plan`, `axes` and `context` come from `options`.
class Recorder : detail::Runner {
public:
  Recorder(const Blocks &blocks, const std::string &file, const std::string &folder,
           tally_recorder_options recording = {}, const Options &options = {})
      : Runner(options) {
    if (recording.plan || recording.axes || recording.context)
      throw Error(TALLY_ERROR_ARGUMENT,
                  "give a Recorder its plan's options, axes and target in tally_amrex::Options");
    const tally_schema schema = schema_of(blocks);
    const tally_plan_options translated = plan_options(options);
    recording.plan = &translated;
    recording.axes = &options.axes;
    recording.context = context_.get();
    tally_recorder *recorder = nullptr;
#ifdef AMREX_USE_MPI
    detail::call(tally_mpi_recorder_open, comm_, &schema, file.c_str(), folder.c_str(), &recording,
                 &recorder);
#else
    detail::call(tally_recorder_open, &schema, file.c_str(), folder.c_str(), &recording, &recorder);
#endif
    recorder_.reset(recorder);
  }
  // Assigning would destroy the old context before the recorder that uses it.
  Recorder(Recorder &&) = default;
  Recorder &operator=(Recorder &&) = delete;

  // `blocks` need be up to date only at a step that is due.
  bool due(std::int64_t step) const { return tally_recorder_due(recorder_.get(), step); }

  void record(const Blocks &blocks, std::int64_t step, double time, const Params &params = {}) {
    const std::vector<tally_value> values = in_order(params);
    OnStream stream(context_.get());
    if (due(step)) (void)static_cast<tally_context *>(std::move(stream));
    detail::call(tally_recorder_record, recorder_.get(), blocks.get(), values.data(), step, time);
  }

  void checkpoint() { detail::call(tally_recorder_checkpoint, recorder_.get()); }

  // The outputs of the last step that was due.
  tally_result *result() const { return tally_recorder_result(recorder_.get()); }

private:
  detail::Owned<tally_recorder, tally_recorder_close> recorder_;
};

} // namespace tally_amrex

#endif

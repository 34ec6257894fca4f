// Describes AMReX's MultiFabs and particle containers to Tally, which reads them in place
// (docs/amrex.md). Everything else is done with the C API.
#ifndef TALLY_AMREX_HPP
#define TALLY_AMREX_HPP

#include <tally.h>

#include <AMReX_FabArray.H>
#include <AMReX_Geometry.H>

#include <array>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace tally_amrex {

// What this header throws. The call that throws has changed nothing.
struct Error : std::runtime_error {
  tally_status status;
  Error(tally_status code, const std::string &message)
      : std::runtime_error(message), status(code) {}
};

// The line of plan text that leaves out particles which AMReX has marked as invalid.
inline constexpr const char *valid_particles = "where idcpu >> 63 == 1\n";

// Where a block came from. Its id is the same on every rank, and sorts in this order.
struct Place {
  int level, box, tile;

  std::int64_t id() const { return std::int64_t{level} << 55 | std::int64_t{box} << 24 | tile; }
  static Place of(std::int64_t id) {
    return {int(id >> 55), int(id >> 24 & 0x7fffffff), int(id & 0xffffff)};
  }
};

// The axes of a table that keeps `directions` of `domain`: one for a line, two for a plane.
inline tally_axes keep(const amrex::Box &domain, std::initializer_list<int> directions) {
  tally_axes axes{};
  for (const int direction : directions) {
    if (direction < 0 || direction >= AMREX_SPACEDIM || axes.count == AMREX_SPACEDIM)
      throw Error(TALLY_ERROR_ARGUMENT, "cannot keep direction " + std::to_string(direction));
    axes.dimension[axes.count] = direction;
    axes.origin[axes.count] = domain.smallEnd(direction);
    axes.extent[axes.count++] = domain.length(direction);
  }
  return axes;
}

// The same for the domain of one level, to take the blocks of any levels from Blocks::add_cells.
inline tally_axes keep(const amrex::Geometry &geometry, std::initializer_list<int> directions) {
  tally_axes axes = keep(geometry.Domain(), directions);
  for (int a = 0; a < axes.count; a++) axes.refinement[a] = std::int32_t(axes.extent[a]);
  return axes;
}

namespace detail {

template <typename T> constexpr tally_type type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "Tally has no such column type");
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? TALLY_F32 : TALLY_F64;
  if (sizeof(T) == 1) return is_signed ? TALLY_I8 : TALLY_U8;
  if (sizeof(T) == 2) return is_signed ? TALLY_I16 : TALLY_U16;
  if (sizeof(T) == 4) return is_signed ? TALLY_I32 : TALLY_U32;
  return is_signed ? TALLY_I64 : TALLY_U64;
}

inline void check_component(const std::string &name, int component, int count) {
  if (component >= 0 && component < count) return;
  throw Error(TALLY_ERROR_ARGUMENT, "column '" + name + "' is component " +
                                        std::to_string(component) + ", and there are " +
                                        std::to_string(count));
}

// FabArray::ok() would not do: it is an MPI collective, and it aborts inside an MFIter loop.
template <typename Fab> bool has_local_data(const amrex::FabArray<Fab> &array) {
  if (!array.isDefined()) return false;
  for (const int box : array.IndexArray())
    if (!array.defined(box) || !array[box].isAllocated() || array[box].box() != array.fabbox(box))
      return false;
  return true;
}

struct View {
  const void *data;
  std::array<std::int64_t, AMREX_SPACEDIM> strides;
  tally_ghosts ghosts{};
};

// An array parameter, with what it points to.
struct Array {
  View view;
  tally_array_param param;
};

using Names = std::vector<std::pair<std::string, tally_type>>;

// The blocks of one call, so that all of them are added or none.
struct Batch {
  int ndims;
  Names columns, params;
  std::vector<tally_block> blocks;
  std::vector<View> views;         // those of the first block, then of the second, ...
  std::vector<tally_value> values; // likewise
  tally_mesh mesh{};               // of all its blocks, apart from `ghosts`
  std::string centred{};           // see Blocks::centred
  std::string gathers{};           // see Blocks::gathers
  std::deque<Array> arrays{};      // what `values` refer to
};

// The line of plan text that averages a column from points of the type `from` to those of `to`.
inline std::string centring_line(const std::string &name, amrex::IndexType from,
                                 amrex::IndexType to) {
  const amrex::IntVect step = from.ixType() - to.ixType();
  const amrex::Box around(amrex::min(step, amrex::IntVect(0)), amrex::max(step, amrex::IntVect(0)));
  std::string terms;
  for (amrex::IntVect at = around.smallEnd(); around.contains(at); around.next(at)) {
    terms += (terms.empty() ? "" : " + ") + name;
    for (int d = 0; d < AMREX_SPACEDIM; d++) terms += (d ? ", " : "[") + std::to_string(at[d]);
    terms += "]";
  }
  return "_" + name + " = (" + terms + ") * " + std::to_string(1 / around.d_numPts()) + "\n";
}

} // namespace detail

// One component of a MultiFab, an iMultiFab or another FabArray, as a column. A plan may read all
// that a box's array holds around its block. With a `shift`, the column's value in a cell is the
// array's at that cell plus the shift. Like all of this header, it is local to the rank, and may be
// used inside an MFIter loop.
class Field {
public:
  template <typename Fab>
  Field(std::string name, const amrex::FabArray<Fab> &array, int component = 0,
        const amrex::IntVect &shift = amrex::IntVect(0))
      : name_(std::move(name)), type_(detail::type_of<typename Fab::value_type>()), array_(&array),
        component_(component), shift_(shift), locate_(locate<Fab>) {
    if (!detail::has_local_data(array))
      throw Error(TALLY_ERROR_ARGUMENT, "column '" + name_ + "' has no data");
    detail::check_component(name_, component, array.nComp());
  }
  // A temporary, such as a mask fresh from makeFineMask, would be gone before the reduction.
  template <typename Fab>
  Field(std::string, const amrex::FabArray<Fab> &&, int = 0, const amrex::IntVect & = {}) = delete;

private:
  friend class Blocks;
  friend class Gathered;

  template <typename Fab>
  static detail::View locate(const Field &field, int box, const amrex::Box &region) {
    const Fab &fab = static_cast<const amrex::FabArray<Fab> &>(*field.array_)[box];
    const amrex::IntVect first = region.smallEnd() + field.shift_;
    if (!fab.box().contains(first) || !fab.box().contains(region.bigEnd() + field.shift_))
      throw Error(TALLY_ERROR_ARGUMENT, "column '" + field.name_ + "' has too few ghost cells");
    detail::View view{fab.dataPtr(field.component_) + fab.box().index(first), {}};
    std::int64_t stride = sizeof(typename Fab::value_type);
    for (int d = 0; d < AMREX_SPACEDIM; stride *= fab.box().length(d++)) view.strides[d] = stride;
    for (int d = 0; d < AMREX_SPACEDIM; d++) {
      view.ghosts.below[d] = first[d] - fab.box().smallEnd(d);
      view.ghosts.above[d] = fab.box().bigEnd(d) - (region.bigEnd(d) + field.shift_[d]);
    }
    return view;
  }

  std::string name_;
  tally_type type_;
  const amrex::FabArrayBase *array_;
  int component_;
  amrex::IntVect shift_;
  detail::View (*locate_)(const Field &, int, const amrex::Box &);
};

// One component of a mesh field, for a plan to read at particles: see Blocks::gathers. It is a
// FabArray, or a vector with one, or a pointer to one, for each level. Its ghost cells must be
// filled.
class Gathered {
public:
  template <typename Fab>
  Gathered(const std::string &name, const amrex::FabArray<Fab> &array, int component = 0)
      : name_(name), levels_{Field(name, array, component)} {}
  template <typename Fab>
  Gathered(const std::string &, const amrex::FabArray<Fab> &&, int = 0) = delete;
  template <typename Array>
  Gathered(const std::string &name, const std::vector<Array> &levels, int component = 0)
      : name_(name) {
    for (const Array &level : levels)
      if constexpr (std::is_base_of_v<amrex::FabArrayBase, Array>)
        levels_.emplace_back(name, level, component);
      else
        levels_.emplace_back(name, *level, component);
    if (levels_.empty()) throw Error(TALLY_ERROR_ARGUMENT, "field '" + name + "' has no levels");
  }

private:
  friend class Blocks;

  // Adds its block parameter and its line of text.
  void declare(detail::Batch &batch) const {
    const amrex::IndexType centring = levels_[0].array_->ixType();
    batch.params.emplace_back(name_ + "_mesh",
                              tally_type(levels_[0].type_ + AMREX_SPACEDIM * TALLY_ARRAY_1D));
    batch.gathers += name_ + "(order) = interp(" + name_ + "_mesh, order";
    for (int d = 0; d < AMREX_SPACEDIM; d++)
      batch.gathers += ", _cells" + std::to_string(d) + (centring.cellCentered(d) ? " - 0.5" : "");
    batch.gathers += ")\n";
  }

  template <typename Container> void check_level(const Container &particles, int level) const {
    if (level >= int(levels_.size()))
      throw Error(TALLY_ERROR_ARGUMENT, "field '" + name_ + "' has no level " +
                                            std::to_string(level) + ", which has particles");
    const amrex::FabArrayBase &array = *levels_[level].array_;
    if (array.ixType() != levels_[0].array_->ixType())
      throw Error(TALLY_ERROR_MISMATCH,
                  "the levels of field '" + name_ + "' are centred differently");
    if (!array.boxArray().CellEqual(particles.ParticleBoxArray(level)) ||
        array.DistributionMap() != particles.ParticleDistributionMap(level))
      throw Error(TALLY_ERROR_MISMATCH,
                  "field '" + name_ +
                      "' has other boxes or another distribution than the particles on level " +
                      std::to_string(level));
  }

  // Adds the value of that parameter: one box's array, ghost cells included.
  void add_box(detail::Batch &batch, int level, int box) const {
    const Field &field = levels_[level];
    if (field.array_->localindex(box) < 0)
      throw Error(TALLY_ERROR_MISMATCH, "this rank has particles in box " + std::to_string(box) +
                                            ", which another owns; call Redistribute first");
    const amrex::Box region = field.array_->fabbox(box);
    detail::Array &array =
        batch.arrays.emplace_back(detail::Array{field.locate_(field, box, region), {}});
    array.param.data = array.view.data;
    array.param.strides = array.view.strides.data();
    for (int d = 0; d < AMREX_SPACEDIM; d++) {
      array.param.origin[d] = region.smallEnd(d);
      array.param.extent[d] = region.length(d);
    }
    batch.values.push_back(tally_value_of_array(&array.param));
  }

  std::string name_;
  std::vector<Field> levels_;
};

// What the blocks of one level share.
struct Level {
  int number = 0;                                          // the block parameter `level`
  std::vector<std::pair<std::string, double>> params{};    // further ones, such as the cell volume
  amrex::IntVect ghosts = amrex::IntVect::TheZeroVector(); // layers to reduce besides valid cells
};

// One attribute of the particles, as a column.
struct Attribute {
  enum Kind { position, soa_real, soa_int, aos_real, aos_int };
  std::string name;
  Kind kind;
  int component; // a direction, or AMReX's index among the components of that kind
};

// This rank's boxes or particle tiles. The first add() fixes the schema, and later ones must name
// the same columns and parameters. After a regrid or a Redistribute, clear() and add again.
class Blocks {
public:
#ifdef AMREX_USE_GPU
  static constexpr tally_memory default_memory = TALLY_DEVICE;
#else
  static constexpr tally_memory default_memory = TALLY_HOST;
#endif
  explicit Blocks(tally_memory memory = default_memory) : memory_(memory) {}

  // Adds a block for each box of the first field. The others need the same cells and distribution,
  // and may be centred differently.
  void add(const std::vector<Field> &fields, const Level &level = {}) {
    add_boxes(fields, level, nullptr);
  }

  // The same over the cells of each box, however the fields are centred. So a face, an edge or a
  // node that boxes share is visited once, with the cell that it is the lower end of. The blocks
  // get the level's refinement, and the parameters dx, dy, dz and, if it is Cartesian, dv.
  void add_cells(const std::vector<Field> &fields, const amrex::Geometry &geometry,
                 Level level = {}) {
    double volume = 1;
    for (int d = 0; d < AMREX_SPACEDIM; volume *= geometry.CellSize(d++))
      level.params.emplace_back(std::string("d") + "xyz"[d], geometry.CellSize(d));
    if (geometry.IsCartesian()) level.params.emplace_back("dv", volume);
    add_boxes(fields, level, &geometry);
  }

  // Adds a block for each tile of every level, without neighbour particles. The last column is
  // `idcpu`, for valid_particles. Each tile gets its box's part of any `fields`.
  template <typename Container>
  void add(const Container &particles, std::vector<Attribute> attributes,
           const std::vector<Gathered> &fields = {}) {
    detail::Batch batch{1, {}, {{"level", TALLY_I64}}, {}, {}, {}};
    if (!fields.empty()) declare_coordinates(batch, attributes);
    for (const Gathered &field : fields) field.declare(batch);
    for (const Attribute &attribute : attributes)
      batch.columns.emplace_back(attribute.name, checked_type(particles, attribute));
    batch.columns.emplace_back("idcpu", TALLY_U64);
    for (int level = 0, checked = -1; level < int(particles.GetParticles().size()); level++)
      for (const auto &[key, tile] : particles.GetParticles(level)) {
        if (tile.numParticles() == 0) continue;
        if (std::exchange(checked, level) != level)
          for (const Gathered &field : fields) field.check_level(particles, level);
        // Without the type's name, nvcc fails to compile this call.
        open_block(batch, Place{level, key.first, key.second}).extent[0] = tile.numParticles();
        for (const Attribute &attribute : attributes)
          batch.views.push_back(locate<Container>(tile, attribute));
        batch.views.push_back(locate_ids<Container>(tile));
        if (!fields.empty()) add_coordinates(batch, particles.Geom(level));
        for (const Gathered &field : fields) field.add_box(batch, level, key.first);
      }
    commit(batch);
  }

  void clear() { tally_blocks_clear(blocks_.get()); }

  // For tally_plan_create, after adding call parameters if there are any. It points into this
  // object. Before the first add() it has no columns, and get() is null.
  tally_schema schema() const {
    tally_schema schema{};
    schema.columns = columns_.data();
    schema.ncolumns = std::int32_t(columns_.size());
    schema.ndims = ndims_;
    schema.block_params = params_.data();
    schema.nblock_params = std::int32_t(params_.size());
    return schema;
  }
  const tally_blocks *get() const { return blocks_.get(); }

  // Lines of plan text that define, for each field such as Ex, its average `_Ex` at the points that
  // the blocks visit. They follow from how the fields of the first add are centred.
  const std::string &centred() const { return centred_; }

  // Lines of plan text that define, for each field such as Ex that was added with particles, the
  // function Ex(order): its value at the particle, by the B-spline of order 0 to 3.
  const std::string &gathers() const { return gathers_; }

private:
  // Defines `_cells0` and so on: a particle's position as an index of its level's nodes.
  static void declare_coordinates(detail::Batch &batch, std::vector<Attribute> &attributes) {
    for (int d = 0; d < AMREX_SPACEDIM; d++) {
      const std::string n = std::to_string(d);
      std::string column;
      for (const Attribute &attribute : attributes)
        if (attribute.kind == Attribute::position && attribute.component == d)
          column = attribute.name;
      if (column.empty()) attributes.push_back({column = "_position" + n, Attribute::position, d});
      batch.params.emplace_back("_node" + n, TALLY_F64);
      batch.params.emplace_back("_scale" + n, TALLY_F64);
      batch.gathers += "_cells" + n + " = (" + column + " - _node" + n + ") * _scale" + n + "\n";
    }
  }

  // The values of those parameters: where node 0 lies, and the cells in a unit of length.
  static void add_coordinates(detail::Batch &batch, const amrex::Geometry &geometry) {
    for (int d = 0; d < AMREX_SPACEDIM; d++) {
      batch.values.push_back(
          {geometry.ProbLo(d) - double(geometry.Domain().smallEnd(d)) * geometry.CellSize(d), 0});
      batch.values.push_back({geometry.InvCellSize(d), 0});
    }
  }

  void add_boxes(const std::vector<Field> &fields, const Level &level,
                 const amrex::Geometry *geometry) {
    if (fields.empty()) throw Error(TALLY_ERROR_ARGUMENT, "there are no fields");
    const amrex::FabArrayBase &layout = *fields[0].array_;
    const amrex::IndexType visited = geometry ? amrex::IndexType::TheCellType() : layout.ixType();
    detail::Batch batch{AMREX_SPACEDIM, {}, {{"level", TALLY_I64}}, {}, {}, {}};
    for (const auto &param : level.params) batch.params.emplace_back(param.first, TALLY_F64);
    for (const Field &field : fields) {
      if (!field.array_->boxArray().CellEqual(layout.boxArray()) ||
          field.array_->DistributionMap() != layout.DistributionMap())
        throw Error(TALLY_ERROR_MISMATCH, "columns '" + fields[0].name_ + "' and '" + field.name_ +
                                              "' have different boxes or distributions");
      batch.columns.emplace_back(field.name_, field.type_);
      batch.centred += detail::centring_line(field.name_, field.array_->ixType(), visited);
    }
    batch.mesh.level = level.number;
    for (int d = 0; geometry && d < AMREX_SPACEDIM; d++)
      batch.mesh.refinement[d] = geometry->Domain().length(d);
    for (const int box : layout.IndexArray()) {
      const amrex::Box region = amrex::grow(amrex::convert(layout.box(box), visited), level.ghosts);
      if (!region.ok()) continue;
      tally_block &block = open_block(batch, Place{level.number, box, 0});
      for (int d = 0; d < AMREX_SPACEDIM; d++) {
        block.origin[d] = region.smallEnd(d);
        block.extent[d] = region.length(d);
      }
      for (const Field &field : fields) batch.views.push_back(field.locate_(field, box, region));
      for (const auto &param : level.params) batch.values.push_back({param.second, 0});
    }
    commit(batch);
  }

  static tally_block &open_block(detail::Batch &batch, Place place) {
    if (place.level < 0 || place.level > 255)
      throw Error(TALLY_ERROR_ARGUMENT, "levels are numbered from 0 to 255");
    batch.values.push_back({0, place.level});
    tally_block &block = batch.blocks.emplace_back();
    block.id = place.id();
    return block;
  }

  template <typename Container>
  static tally_type checked_type(const Container &particles, const Attribute &attribute) {
    const int counts[] = {AMREX_SPACEDIM, particles.NumRealComps(), particles.NumIntComps(),
                          Container::NStructReal, Container::NStructInt};
    detail::check_component(attribute.name, attribute.component, counts[attribute.kind]);
    using Data = typename Container::ConstPTDType;
    return attribute.kind == Attribute::soa_int || attribute.kind == Attribute::aos_int
               ? detail::type_of<typename Data::IntType>()
               : detail::type_of<typename Data::RealType>();
  }

  template <typename T> static detail::View packed(const T *data) { return {data, {sizeof(T)}}; }

  // Only addresses are computed here: the particles may be on a device.
  template <typename Container, typename Tile>
  static detail::View locate(const Tile &tile, const Attribute &attribute) {
    using Particle = typename Container::ParticleType;
    const int component = attribute.component;
    if constexpr (!Particle::is_soa_particle) {
      const Particle *first = tile.GetArrayOfStructs()().data();
      if (attribute.kind == Attribute::position)
        return {first->m_pos + component, {sizeof(Particle)}};
      if constexpr (Particle::NReal > 0)
        if (attribute.kind == Attribute::aos_real)
          return {first->m_rdata + component, {sizeof(Particle)}};
      if constexpr (Particle::NInt > 0)
        if (attribute.kind == Attribute::aos_int)
          return {first->m_idata + component, {sizeof(Particle)}};
    }
    const auto &arrays = tile.GetStructOfArrays(); // in pure SoA, positions are the first reals
    return attribute.kind == Attribute::soa_int ? packed(arrays.GetIntData(component).data())
                                                : packed(arrays.GetRealData(component).data());
  }

  template <typename Container, typename Tile> static detail::View locate_ids(const Tile &tile) {
    using Particle = typename Container::ParticleType;
    if constexpr (Particle::is_soa_particle)
      return packed(tile.GetStructOfArrays().GetIdCPUData().data());
    else
      return {&tile.GetArrayOfStructs()().data()->m_idcpu, {sizeof(Particle)}};
  }

  void define(const detail::Batch &batch) {
    ndims_ = batch.ndims;
    centred_ = batch.centred;
    gathers_ = batch.gathers;
    column_names_ = batch.columns;
    param_names_ = batch.params;
    for (const auto &[name, type] : column_names_)
      columns_.push_back({name.c_str(), type, nullptr, nullptr, {}});
    for (const auto &[name, type] : param_names_) params_.push_back({name.c_str(), type});
    const tally_schema declared = schema();
    tally_blocks *blocks = nullptr;
    tally_error error;
    if (tally_blocks_create(&declared, memory_, &blocks, &error))
      throw Error(error.status, error.message);
    blocks_.reset(blocks);
  }

  void append(detail::Batch &batch) {
    if (batch.ndims != ndims_ || batch.columns != column_names_ || batch.params != param_names_)
      throw Error(TALLY_ERROR_MISMATCH,
                  "the columns and parameters differ from those that were added first");
    if (batch.gathers != gathers_)
      throw Error(TALLY_ERROR_MISMATCH,
                  "the fields are not centred as those that were added first");
    std::vector<tally_view> views;
    std::vector<tally_ghosts> ghosts;
    for (const detail::View &view : batch.views) {
      views.push_back({view.data, view.strides.data()});
      ghosts.push_back(view.ghosts);
    }
    std::vector<tally_mesh> meshes(batch.blocks.size(), batch.mesh);
    for (std::size_t b = 0; b < batch.blocks.size(); b++) {
      meshes[b].ghosts = &ghosts[b * columns_.size()];
      batch.blocks[b].mesh = &meshes[b];
      batch.blocks[b].views = &views[b * columns_.size()];
      batch.blocks[b].params = &batch.values[b * params_.size()];
    }
    tally_error error;
    if (tally_blocks_add(blocks_.get(), batch.blocks.data(), std::int64_t(batch.blocks.size()),
                         &error))
      throw Error(error.status, error.message);
  }

  void commit(detail::Batch &batch) {
    if (blocks_) return append(batch);
    Blocks first(memory_);
    first.define(batch);
    first.append(batch);
    *this = std::move(first); // moving a vector leaves its strings where they are
  }

  struct Destroy {
    void operator()(tally_blocks *blocks) const { tally_blocks_destroy(blocks); }
  };

  tally_memory memory_;
  int ndims_ = 0;
  std::string centred_, gathers_;
  detail::Names column_names_, param_names_;
  std::vector<tally_column> columns_;
  std::vector<tally_param> params_;
  std::unique_ptr<tally_blocks, Destroy> blocks_;
};

// Makes one call wait for AMReX's streams, where the default is to wait for the whole GPU:
//
//   tally_reduce(tally_amrex::OnStream(context), blocks.get(), nullptr, result, &error);
//
// The context's own `wait` and `stream` come back at the end of the statement. Only a temporary
// converts to a context, because AMReX's current stream changes from one statement to the next.
class OnStream {
public:
  explicit OnStream(tally_context *context) : context_(context) {}
  OnStream(const OnStream &) = delete;
  OnStream &operator=(const OnStream &) = delete;
  ~OnStream() {
    if (changed_) tally_context_set_wait(context_, before_.wait, before_.stream, nullptr);
  }

  // A null context is passed on, for the call to report.
  operator tally_context *() && {
#if defined(AMREX_USE_CUDA) || defined(AMREX_USE_HIP)
    // The current stream alone is not enough. An MFIter loop deals its boxes to several streams,
    // and leaves them running after DisableDeviceSync or in a NoSyncRegion.
    amrex::Gpu::streamSynchronizeAll();
    changed_ =
        !tally_context_describe(context_, &before_, nullptr) &&
        !tally_context_set_wait(context_, TALLY_WAIT_STREAM, amrex::Gpu::gpuStream(), nullptr);
#endif
    return context_;
  }

private:
  tally_context *context_;
  tally_context_info before_{};
  bool changed_ = false;
};

} // namespace tally_amrex

#endif

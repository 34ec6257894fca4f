// Fields, against AMReX's own reductions.
#include "harness.hpp"

#include <AMReX_MultiFabUtil.H>
#include <AMReX_ParReduce.H>

#include <random>

namespace {

using amrex::IntVect, amrex::MultiFab, tally_amrex::Blocks;

const amrex::Box domain(IntVect(-4, 0, 2), IntVect(15, 11, 9));

amrex::BoxArray cut(const amrex::Box &region) { return amrex::BoxArray(region).maxSize(8); }

// Ghost cells have values of their own, so reading one by mistake shows.
MultiFab random_field(const amrex::BoxArray &boxes, int components, const IntVect &ghosts) {
  static std::mt19937_64 engine(7);
  std::uniform_real_distribution<double> draw(-1, 3);
  MultiFab field(boxes, amrex::DistributionMapping(boxes), components, ghosts);
  for (const int box : field.IndexArray())
    std::generate_n(field[box].dataPtr(), field[box].size(), [&] { return draw(engine); });
  return field;
}

std::string preset(const char *name) {
  const char *text = "";
  expect(std::string("the preset ") + name, tally_preset(name, &text, nullptr) == TALLY_OK);
  return text;
}

void norms_of_each_component() {
  const MultiFab field = random_field(cut(domain), 3, IntVect(2, 1, 3));
  for (int component = 0; component < 3; component++) {
    Blocks blocks;
    blocks.add({{"u", field, component}});
    const Reduction got(blocks, preset("norms") + "top = argmax(u)");
    expect_near("cells", got["cells"], domain.d_numPts(), 0);
    expect_near("minimum", got["minimum"], field.min(component), 0);
    expect_near("maximum", got["maximum"], field.max(component), 0);
    expect_near("norm_max", got["norm_max"], field.norminf(component), 0);
    expect_near("total", got["total"], field.sum(component));
    expect_near("norm1", got["norm1"], field.norm1(component));
    expect_near("norm2", got["norm2"], field.norm2(component));

    const tally_position top = got.position("top");
    const IntVect cell(int(top.index[0]), int(top.index[1]), int(top.index[2]));
    expect("the cell of the maximum", cell == field.maxIndex(component));
    expect("its box", field.box(tally_amrex::Place::of(top.block_id).box).contains(cell));
  }
}

void dot_products_with_ghost_cells() {
  const MultiFab x = random_field(cut(domain), 2, IntVect(2));
  const MultiFab y = random_field(x.boxArray(), 3, IntVect(1));
  for (const int ghosts : {0, 1}) {
    Blocks blocks;
    blocks.add({{"x", x, 1}, {"y", y, 2}}, {.ghosts = IntVect(ghosts)});
    const Reduction got(blocks, "dot = sum(x * y); norm1 = sum(abs(x))");
    expect_near("dot", got["dot"], MultiFab::Dot(x, 1, y, 2, 1, ghosts));
    expect_near("norm1 with ghosts", got["norm1"], x.norm1(1, ghosts));
  }
}

void shared_nodes_count_once() {
  const amrex::Periodicity period(IntVect(domain.length(0), 0, 0));
  const MultiFab field = random_field(amrex::convert(cut(domain), IntVect(1)), 1, IntVect(1));
  const auto owner = field.OwnerMask(period);
  Blocks blocks;
  blocks.add({{"u", field}, {"owner", *owner}});
  const Reduction got(blocks, "where owner; nodes = count(); total = sum(u); dot = sum(u * u)");
  expect_near("nodes", got["nodes"], 20 * 13 * 9, 0);
  expect_near("sum_unique", got["total"], field.sum_unique(0, false, period));
  expect_near("masked dot", got["dot"], MultiFab::Dot(*owner, field, 0, field, 0, 1, 0));
}

void volume_weighted_sum_over_levels() {
  const amrex::Box regions[] = {domain, amrex::Box(IntVect(0, 4, 6), IntVect(19, 15, 13)),
                                amrex::Box(IntVect(8, 24, 32), IntVect(23, 35, 43))};
  const amrex::Vector<IntVect> ratios = {IntVect(2), IntVect(4)};
  const amrex::RealBox space({0, 0, 0}, {1, 2, 3});
  amrex::Vector<amrex::Geometry> geometry = {{domain, space, 0, {0, 0, 0}}};
  for (const IntVect &ratio : ratios) geometry.push_back(amrex::refine(geometry.back(), ratio));
  amrex::Vector<MultiFab> fields;
  for (const amrex::Box &region : regions)
    fields.push_back(random_field(cut(region), 2, IntVect(1)));

  amrex::Vector<amrex::iMultiFab> covered;
  for (int level = 0; level < 2; level++)
    covered.push_back(
        amrex::makeFineMask(fields[level], fields[level + 1].boxArray(), ratios[level]));
  covered.emplace_back(fields[2].boxArray(), fields[2].DistributionMap(), 1, 0).setVal(0);

  Blocks blocks;
  for (int level = 0; level < 3; level++) {
    const auto dx = geometry[level].CellSizeArray();
    blocks.add({{"u", fields[level], 1}, {"covered", covered[level]}},
               {.number = level, .params = {{"dv", dx[0] * dx[1] * dx[2]}}});
  }
  const Reduction got(blocks, "where not covered\n" + preset("volume_norms") +
                                  "finest = count(level == 2); deepest = argmax(level)");
  expect_near("volume", got["volume"], 6);
  expect_near("integral", got["integral"],
              amrex::volumeWeightedSum(amrex::GetVecOfConstPtrs(fields), 1, geometry, ratios));
  expect_near("cells of level 2", got["finest"], regions[2].d_numPts(), 0);
  expect("the level in an id", tally_amrex::Place::of(got.position("deepest").block_id).level == 2);
}

// The faces of a cell are two shifted views of an array that is centred differently.
void divergence_from_faces() {
  const amrex::BoxArray boxes = cut(domain);
  const MultiFab cells = random_field(boxes, 1, IntVect(0));
  const MultiFab flux = random_field(amrex::convert(boxes, IntVect(0, 1, 0)), 1, IntVect(0));
  double wanted = 0;
  for (const int box : cells.IndexArray())
    amrex::LoopOnCpu(boxes[box], [&, f = flux.const_array(box)](int i, int j, int k) {
      wanted = std::max(wanted, f(i, j + 1, k) - f(i, j, k));
    });
  Blocks blocks;
  blocks.add({{"u", cells}, {"below", flux}, {"above", flux, 0, IntVect(0, 1, 0)}});
  expect_near("divergence", Reduction(blocks, "d = max(above - below)")["d"], wanted, 0);
}

amrex::Geometry level_0() { return {domain, amrex::RealBox({0, 0, 0}, {1, 2, 3}), 0, {1, 1, 1}}; }

// A periodic field with the same value wherever boxes share a point.
MultiFab periodic_field(const IntVect &nodal, int ghosts) {
  MultiFab field = random_field(amrex::convert(cut(domain), nodal), 1, IntVect(ghosts));
  field.OverrideSync(level_0().periodicity());
  field.FillBoundary(level_0().periodicity());
  return field;
}

void staggered_fields() {
  const amrex::Geometry geometry = level_0();
  amrex::Vector<MultiFab> e, b;
  double e2 = 0, b2 = 0;
  for (int d = 0; d < 3; d++) {
    e.push_back(periodic_field(1 - IntVect::TheDimensionVector(d), 0));
    b.push_back(periodic_field(IntVect::TheDimensionVector(d), 0));
    e2 += std::pow(e[d].norm2(0, geometry.periodicity()), 2);
    b2 += std::pow(b[d].norm2(0, geometry.periodicity()), 2);
  }
  Blocks blocks;
  blocks.add_cells(
      {{"Ex", e[0]}, {"Ey", e[1]}, {"Ez", e[2]}, {"Bx", b[0]}, {"By", b[1]}, {"Bz", b[2]}},
      geometry);
  const Reduction got(blocks, "eps0 = 2; mu0 = 4\n" + preset("field_energy") + preset("div_b") +
                                  blocks.centred() + "once = sum(Ex^2); flux = sum(_Ey * _Bz)");
  const double dv = 6 / domain.d_numPts();
  expect_near("each edge once", got["once"], std::pow(e[0].norm2(0, geometry.periodicity()), 2));
  expect_near("electric energy", got["electric_energy"], e2 * dv);
  expect_near("magnetic energy", got["magnetic_energy"], b2 * dv / 8);

  MultiFab cells = random_field(cut(domain), 7, IntVect(0));
  amrex::computeDivergence(cells, {&b[0], &b[1], &b[2]}, geometry);
  expect_near("div B", got["div_b_max"], cells.norminf(0));
  expect_near("its rms", got["div_b_rms"], cells.norm2(0) / std::sqrt(domain.d_numPts()));
  amrex::average_edge_to_cellcenter(cells, 1, amrex::GetVecOfConstPtrs(e));
  amrex::average_face_to_cellcenter(cells, 4, amrex::GetVecOfConstPtrs(b));
  expect_near("centred fields", got["flux"], MultiFab::Dot(cells, 2, cells, 6, 1, 0));
  expect_refusal("0 ghost cells below", [&] { Reduction(blocks, "s = sum(Ex[-1, 0, 0])"); });
  expect_refusal("1 ghost cells above", [&] { Reduction(blocks, "s = sum(Ex[0, 2, 0])"); });
}

void enstrophy() {
  const MultiFab velocity = random_field(cut(domain), 3, IntVect(1));
  const auto inverse = level_0().InvCellSizeArray();
  const auto arrays = velocity.const_arrays();
  const double squares = amrex::ParReduce(
      amrex::TypeList<amrex::ReduceOpSum>{}, amrex::TypeList<double>{}, velocity, IntVect(0),
      [=](int box, int i, int j, int k) -> amrex::GpuTuple<double> {
        const auto slope = [&](int component, int d) {
          const IntVect at(i, j, k), step = IntVect::TheDimensionVector(d);
          return (arrays[box](at + step, component) - arrays[box](at - step, component)) *
                 inverse[d] / 2;
        };
        double sum = 0;
        for (int d = 0; d < 3; d++)
          sum += std::pow(slope(d, (d + 1) % 3) - slope((d + 1) % 3, d), 2);
        return {sum};
      });
  Blocks blocks;
  blocks.add_cells({{"u", velocity, 0}, {"v", velocity, 1}, {"w", velocity, 2}}, level_0());
  expect_near("enstrophy", Reduction(blocks, preset("vorticity"))["enstrophy"],
              squares * 3 / domain.d_numPts());
}

// Against sumToLine of one level that is fine everywhere.
void profile_over_levels() {
  const IntVect ratio(2);
  const amrex::Geometry geometry[] = {level_0(), amrex::refine(level_0(), ratio)};
  const MultiFab coarse = random_field(cut(domain), 1, IntVect(0));
  const MultiFab fine = random_field(cut({IntVect(-2, 4, 6), IntVect(19, 15, 13)}), 1, IntVect(0));
  const amrex::iMultiFab covered = amrex::makeFineMask(coarse, fine.boxArray(), ratio);
  amrex::iMultiFab none(fine.boxArray(), fine.DistributionMap(), 1, 0);
  none.setVal(0);
  MultiFab flat(amrex::refine(coarse.boxArray(), ratio), coarse.DistributionMap(), 1, 0);
  for (const int box : flat.IndexArray())
    amrex::LoopOnCpu(flat.box(box), [&](int i, int j, int k) {
      flat[box](IntVect(i, j, k)) = coarse[box](amrex::coarsen(IntVect(i, j, k), ratio));
    });
  flat.ParallelCopy(fine);
  const auto sums = amrex::sumToLine(flat, 0, 1, geometry[1].Domain(), 0);

  Blocks blocks;
  blocks.add_cells({{"rho", coarse}, {"covered", covered}}, geometry[0], {.number = 0});
  blocks.add_cells({{"rho", fine}, {"covered", none}}, geometry[1], {.number = 1});
  const char *text = "where not covered; average = mean(rho, dv * share())";
  const tally_axes axes = tally_amrex::keep(geometry[1], {0});
  const std::vector<double> got = Reduction(blocks, text, &axes).table("average");
  expect("the length of the profile", got.size() == sums.size());
  for (std::size_t i = 0; i < got.size(); i++) expect_near("a plane", got[i], sums[i] / (24 * 16));

  Blocks numbered;
  numbered.add({{"rho", coarse}}, {.number = 0});
  numbered.add({{"rho", fine}}, {.number = 1});
  const tally_axes indices = tally_amrex::keep(geometry[1].Domain(), {0});
  expect_refusal("different levels", [&] { Reduction(numbered, "s = sum(rho)", &indices); });
}

void line_sums() {
  const MultiFab field = random_field(cut(domain), 2, IntVect(1));
  Blocks blocks;
  blocks.add({{"u", field, 1}});
  for (int direction = 0; direction < 3; direction++) {
    const tally_axes axes = tally_amrex::keep(domain, {direction});
    const std::vector<double> got = Reduction(blocks, "line = sum(u)", &axes).table("line");
    const auto wanted = amrex::sumToLine(field, 1, 1, domain, direction);
    expect("the length of the line", got.size() == wanted.size());
    for (std::size_t i = 0; i < got.size(); i++) expect_near("a line sum", got[i], wanted[i]);
  }
}

// AMReX aborts if a second MFIter is opened.
void inside_a_loop_over_boxes() {
  const MultiFab field = random_field(cut(domain), 1, IntVect(1));
  const double wanted = field.sum();
  for (amrex::MFIter box(field); box.isValid(); ++box) {
    Blocks blocks;
    blocks.add({{"u", field}});
    expect_near("the sum inside a loop", Reduction(blocks, "s = sum(u)")["s"], wanted);
  }
}

void arrays_without_data() {
  const amrex::BoxArray boxes = cut(domain);
  const amrex::DistributionMapping ranks(boxes);
  const MultiFab undefined, unallocated(boxes, ranks, 1, 0, amrex::MFInfo().SetAlloc(false));
  MultiFab released(boxes, ranks, 1, 0), emptied(boxes, ranks, 1, 0);
  delete released.release(1);
  emptied[1].clear();
  expect_refusal("has no data", [&] { tally_amrex::Field("u", undefined); });
  expect_refusal("has no data", [&] { tally_amrex::Field("u", unallocated); });
  expect_refusal("has no data", [&] { tally_amrex::Field("u", released); });
  expect_refusal("has no data", [&] { tally_amrex::Field("u", emptied); });
}

void mistakes_change_nothing() {
  static_assert(!std::is_constructible_v<tally_amrex::Field, const char *, MultiFab>);
  const MultiFab field = random_field(cut(domain), 2, IntVect(1));
  const MultiFab other = random_field(amrex::BoxArray(domain), 1, IntVect(1));
  Blocks blocks;
  expect_refusal("no fields", [&] { blocks.add({}); });
  expect_refusal("'u'", [&] { blocks.add({{"u", field}, {"u", field}}); });
  blocks.add({{"u", field}});
  expect_refusal("component 2, and there are 2", [&] { blocks.add({{"u", field, 2}}); });
  expect_refusal("too few ghost", [&] { blocks.add({{"u", field}}, {.ghosts = IntVect(2)}); });
  expect_refusal("too few ghost", [&] { blocks.add({{"u", field, 0, IntVect(0, 0, -2)}}); });
  expect_refusal("different boxes", [&] { blocks.add({{"u", field}, {"v", other}}); });
  expect_refusal("differ from those", [&] { blocks.add({{"v", field}}); });
  expect_refusal("0 to 255", [&] { blocks.add({{"u", field}}, {.number = -1}); });
  expect_refusal("direction 3", [&] { tally_amrex::keep(domain, {3}); });
  expect_near("the sum afterwards", Reduction(blocks, "s = sum(u)")["s"], field.sum());

  blocks.clear();
  blocks.add({{"u", other}});
  expect_near("the sum after a regrid", Reduction(blocks, "s = sum(u)")["s"], other.sum());
}

} // namespace

void test_mesh() {
  norms_of_each_component();
  dot_products_with_ghost_cells();
  shared_nodes_count_once();
  volume_weighted_sum_over_levels();
  divergence_from_faces();
  inside_a_loop_over_boxes();
  arrays_without_data();
  mistakes_change_nothing();
  line_sums();
  staggered_fields();
  enstrophy();
  profile_over_levels();
}

/* The whole reductions, with the speed that Tally aims for in each. */
#include "baselines/hand_written.h"
#include "cases/workloads.h"

/* clang-format off */
static const bench_case cases[] = {
    {"beam46/8M/malloc", &bench_beam46, .size = 1 << 23,
     .goals = {{"floor", BENCH_TIME_AT_MOST, 1.35},
               {"amrex-simd", BENCH_SPEED_AT_LEAST, 1.5, BENCH_ON_ONE_THREAD},
               {"amrex-simd", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_MANY_THREADS}}},
    {"beam46/8M/allocate", &bench_beam46, .size = 1 << 23, .placement = BENCH_ALLOCATE,
     .goals = {{"floor", BENCH_TIME_AT_MOST, 1.2}}},
    {"beam46/10k/malloc", &bench_beam46, .size = 10000,
     .goals = {{"amrex-simd", BENCH_SPEED_AT_LEAST, 1.3, BENCH_ON_ONE_THREAD},
               {"amrex-simd", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_MANY_THREADS}}},
    {"beam46/10k/allocate", &bench_beam46, .size = 10000, .placement = BENCH_ALLOCATE},
    {"beam46-valid/8M", &bench_beam46_valid, .size = 1 << 23, .placement = BENCH_ANYWHERE},
    {"beam46-valid/10k", &bench_beam46_valid, .size = 10000},
    {"beam-x/8M", &bench_beam_x, .size = 1 << 23, .placement = BENCH_ANYWHERE,
     .goals = {{"floor", BENCH_TIME_AT_MOST, 1.25}}},

    {"mesh5/box16", &bench_mesh5, .size = 256, .box = 16,
     .goals = {{"amrex", BENCH_SPEED_AT_LEAST, 2.5}}},
    {"mesh5/box64", &bench_mesh5, .size = 256, .box = 64,
     .goals = {{"amrex", BENCH_SPEED_AT_LEAST, 2.5}}},
    {"cfl/box64", &bench_cfl, .size = 256, .box = 64,
     .goals = {{"fused", BENCH_TIME_AT_MOST, 1.5}}},
    {"integral/box64", &bench_integral, .size = 256, .box = 64,
     .goals = {{"fused", BENCH_TIME_AT_MOST, 1.5}}},

    {"baselines/2M", &bench_beam46, .size = 1 << 21, .quick = {1 << 20}, .setup = bench_enter_hand_written},
    {"baselines/10k", &bench_beam46, .size = 10000, .setup = bench_enter_all_hand_written},

    /* The portable kernel beside the tuned ones. It is far slower, so these are small. */
    {"portable/sum/1M", &bench_sum, .size = 1 << 20, .rivals = BENCH_PORTABLE,
     .placement = BENCH_ANYWHERE, .quick = {1 << 16}},
    {"portable/beam46/128k", &bench_beam46, .size = 1 << 17, .rivals = BENCH_PORTABLE,
     .placement = BENCH_ANYWHERE, .quick = {1 << 12}},
    {"portable/mesh5/box32", &bench_mesh5, .size = 128, .box = 32, .rivals = BENCH_PORTABLE,
     .placement = BENCH_ANYWHERE, .quick = {32}},
    {"portable/cfl/box32", &bench_cfl, .size = 64, .box = 32, .rivals = BENCH_PORTABLE,
     .placement = BENCH_ANYWHERE, .quick = {32}},

    /* The goals of these are for an H100 or H200. */
    {"sum/256M", &bench_sum, .size = 1 << 28, .placement = BENCH_DEVICE,
     .goals = {{"cub", BENCH_SPEED_AT_LEAST, 0.95}}},
    {"beam46/64M", &bench_beam46, .size = 1 << 26, .placement = BENCH_DEVICE,
     .goals = {{"copy", BENCH_SPEED_AT_LEAST, 0.7}}},
    {"beam46/10k", &bench_beam46, .size = 10000, .placement = BENCH_DEVICE,
     .goals = {{"tally", BENCH_MICROSECONDS_AT_MOST, 40}}},
    {"mesh5/box32", &bench_mesh5, .size = 512, .box = 32, .placement = BENCH_DEVICE,
     .goals = {{"copy", BENCH_SPEED_AT_LEAST, 0.6}}},
    {"cfl/box64", &bench_cfl, .size = 256, .box = 64, .placement = BENCH_DEVICE,
     .goals = {{"copy", BENCH_SPEED_AT_LEAST, 0.7}}},
    {"integral/box64", &bench_integral, .size = 256, .box = 64, .placement = BENCH_DEVICE},
};
/* clang-format on */

BENCH_REGISTER { bench_add_table(cases, BENCH_COUNT(cases)); }

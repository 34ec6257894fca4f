/* Packed results of format 1, as little-endian words. Those that are left out are 0. */
#ifndef TEST_FORMAT1_H
#define TEST_FORMAT1_H

#include <stdint.h>

/* clang-format off */
static const uint64_t format1_whole[] = {
    0x534552594c4c4154, 0x1, 0x53d4f1c7443975c8, 0xc5849a023430562f, [5] = 0x1,
    [7] = 0x3fd0000000000000, 0x403e800000000000, [10] = 0x5, 0xbf9c1fffffffffff,
    0xc00fffffffffffff, [14] = 0xfffffffffffffffe, 0x1, 0x4030000000000000,
    [18] = 0x400a800000000000, [20] = 0xc042f20000000000, [22] = 0x4058bc0000000000,
    [24] = 0x40e2d792e0000000, [26] = 0xc09d39b000000000, [28] = 0x1, 0xbfdfffffffffffff,
    0xffffffffffffffff, 0xd, 0x9, 0xc063e00000000000, 0xa400000000000, 0xb, 0x510,
    0x5281dfbb860a8a0d, 0x6d00e2aca8616e3c};
static const uint64_t format1_table[] = {
    0x534552594c4c4154, 0x1, 0xf38e06b1e2b2dce1, 0xb407689100ab1481, 0xec9c668fa34752db, 0x1,
    [7] = 0x3fd0000000000000, 0x4022000000000000, [10] = 0x1, 0xbf9c1fffffffffff,
    0x3ff8000000000000, [14] = 0xffffffffffffffff, 0x1, 0x4014000000000000,
    [18] = 0x4003333333333334, 0xbcb0000000000000, 0xc040800000000000, [22] = 0x404399999999999a,
    [24] = 0x40d3614000000000, [26] = 0xc08b900000000001, [28] = 0x1, 0xbfdfffffffffffff,
    0xffffffffffffffff, 0xd, 0x9, 0xc063e00000000000, [35] = 0x3, 0x4, 0x4018000000000000,
    [39] = 0x1, 0xbfc3ffffffffffff, 0xc00fffffffffffff, 0x1, 0xfffffffffffffffe,
    [45] = 0x4008000000000000, [47] = 0x4005555555555555, 0x3ca0000000000000, 0xc021555555555555,
    [51] = 0x4005555555555555, [53] = 0x4081855555555555, [55] = 0xc043555555555555, [57] = 0x1,
    0xbfefffffffffffff, 0xffffffffffffffff, 0xc, 0x9, 0xc03c000000000000, [64] = 0x3, 0x9,
    0x4016000000000000, [68] = 0x1, 0xbfb13fffffffffff, 0xc027ffffffffffff,
    [72] = 0xffffffffffffffff, [74] = 0x4014000000000000, [76] = 0x400999999999999a,
    0xbcb0000000000000, 0xc042600000000000, [80] = 0x40384ccccccccccc, [82] = 0x40b1f23800000000,
    [84] = 0xc074e1ffffffffff, [86] = 0x1, 0xbfebffffffffffff, [89] = 0xb, 0x9, 0xc04ec00000000000,
    0x4000000000000, 0x1, 0x4, 0x4024000000000000, [97] = 0x2, 0xbfa49fffffffffff,
    0x4029000000000000, 0x1, 0xfffffffffffffffe, [103] = 0x4008000000000000,
    [105] = 0x4016aaaaaaaaaaab, 0xbcb0000000000000, 0xc0534aaaaaaaaaab, [109] = 0x4025555555555555,
    [111] = 0x40b880aaaaaaaaaa, [113] = 0xc0702aaaaaaaaaaa, [115] = 0x1, 0xbfe3ffffffffffff,
    [118] = 0xd, 0x9, 0xc05b600000000000, 0x5000000000000, 0x4, 0x9, 0x110534dbcc871584,
    0x4660a404a97fc725};
static const uint64_t format1_exact[] = {
    0x534552594c4c4154, 0x1, 0x80adb4544c091536, 0xa7593126d56343eb, [5] = 0x1,
    [7] = 0x3fd0000000000000, [29] = 0x7a00000000, [51] = 0x5, 0xbf9c1fffffffffff,
    0xc00fffffffffffff, [55] = 0xfffffffffffffffe, 0x1, [78] = 0x4000000000, [142] = 0x350000,
    [246] = 0xfffa000000000000, 0x45, [350] = 0xfffffffffda1c000, [453] = 0x5800000000000,
    0xfffffffffffffc36, [515] = 0x1, 0xbfdfffffffffffff, 0xffffffffffffffff, 0xd, 0x9,
    0xc063e00000000000, 0x5d18103f105c380f, 0x7e102019a5692153};
/* Counts of 5 and 3, with q = 10 and two dimensions, from before bounds were recorded. */
#define FORMAT1_BINS_TEXT "by bin(x, 0, q, 2); n = count()"
static const uint64_t format1_bins[] = {
    0x534552594c4c4154, 0x1, 0x7fe87f8e1c9da73e, 0xe0a1600013feb937, 0x3e87b814afe8f99c, 0x1,
    [7] = 0x5, 0x3, 0xee206b59e425aa9e, 0x9b870edadebf1ea4};
/* Exact, of x = 1, 3 with w = 1, 1 and k = 0, 0; see stored.c. */
static const uint64_t format1_weights[] = {
    0x534552594c4c4154, 0x1, 0x3ea8ff68431a044f, 0x521dcefe856425df, 0x3e87b814afe8f99c, 0x1,
    [27] = 0x800000000, [91] = 0x40000, [133] = 0x2, [262] = 0xf6411d7fd4e1e4e5,
    0x1ec3a8f845cbbdcb};
/* clang-format on */

static const uint64_t format1_unsigned[] = {
    0x534552594c4c4154, 0x0000000000000001, 0x5df1c0bf1530c8a5, 0xb355e1e94fb9d2c3,
    0x0000000000000000, 0x0000000000000001, 0x0000000000000000, 0x0000000000000003,
    0xfffffffffffffff3, 0x7fffffffffffffff, 0x7fffffffffffffff, 0x0000000000000016,
    0x0000000000000001, 0x0000000000000003, 0x0000000000000001, 0x0000000000000000,
    0x0000000000000003, 0x49ad0af3036cc8fa, 0x6c0b30e21ff0ba36};
static const uint64_t format1_norms[] = {0x534552594c4c4154,
                                         0x1,
                                         0x722ca189723262da,
                                         0x63d4c21c92adaa9c,
                                         0,
                                         0x1,
                                         0x8,
                                         0x3fe0000000000000,
                                         0xbfdfffffffffffff,
                                         0x403e800000000000,
                                         0,
                                         0x403e800000000000,
                                         0,
                                         0x4065080000000000,
                                         0,
                                         0x4030000000000000,
                                         0,
                                         0x404a800000000000,
                                         0,
                                         0x404a800000000000,
                                         0,
                                         0x4071280000000000,
                                         0,
                                         0x4030000000000000,
                                         0,
                                         0xdfdc3212bebe5d61,
                                         0x15f67bdd323b7f22};
static const uint64_t format1_some_norms[] = {0x534552594c4c4154,
                                              0x1,
                                              0xa5be9a92c1b0bbc3,
                                              0x94d42063dc972bd1,
                                              0,
                                              0x1,
                                              0x4065080000000000,
                                              0,
                                              0x4071280000000000,
                                              0,
                                              0x4030000000000000,
                                              0,
                                              0x98d8d0d7aba0e2a7,
                                              0x251a0f528f3b3acb};

#endif

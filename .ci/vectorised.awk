# Reads the disassembly of AArch64 kernels. Fails if any does more of its floating-point arithmetic
# in scalar registers than in vectors, other than those that call the maths library per element.
BEGIN {
  # Scans and scatters take one element at a time, and a power or an elliptic integral has a loop
  # for each. NEON has no 64-bit multiplication for products of integers.
  serial = "^<(scan_|add_(entries|pending|to_states)_|drain_|renormalise|tally_op_POW|operation_(POWER|ELLINT)|write_I[0-9]+_COMBINE_PROD)"
  # GCC 12 does not vectorise these stores, which narrow a double.
  # The range of floats compares their bits as integers, and only its two ends as reals.
  narrowing = "^<(range_of_TALLY_F32|write_F32_|narrow_TALLY_[IU]16_real)"
  # The general lookup and the reading of higher moments are scalar by design. GCC 12 does not
  # vectorise the fold of those moments, which runs once for many rows.
  others = "^<(each_element|read_higher_moments|fold_powers)>"
}
/^[0-9a-f]+ </ { kernel = $2 }
/\tbl\t/ { calls[kernel] = 1 }
/\tf(add|sub|mul|div|mla|mls|sqrt|cm..|min|max)[a-z]*\tv[0-9]+\.2d/ { vector[kernel]++ }
/\tf(add|sub|mul|div|madd|msub|sqrt|cmpe?|min|max)[a-z]*\td[0-9]/ { scalar[kernel]++ }

END {
  for (kernel in vector) vectorised++
  for (kernel in scalar) {
    if (kernel in calls || scalar[kernel] <= vector[kernel] + 0) continue
    if (kernel ~ serial || kernel ~ narrowing || kernel ~ others) {
      excused++
      continue
    }
    print "Not vectorised: " kernel
    failed++
  }
  printf "%d floating-point kernels use NEON, %d are known not to, and %d others are scalar.\n",
    vectorised, excused, failed
  exit failed || !vectorised
}

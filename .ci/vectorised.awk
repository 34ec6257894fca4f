# Reads the disassembly of AArch64 kernels. Fails if any does more of its floating-point arithmetic
# in scalar registers than in vectors, other than those that call the maths library per element.
/^[0-9a-f]+ </ { kernel = $2 }
/\tbl\t/ { calls[kernel] = 1 }
/\tf(add|sub|mul|div|mla|mls|sqrt|cm..|min|max)[a-z]*\tv[0-9]+\.2d/ { vector[kernel]++ }
/\tf(add|sub|mul|div|madd|msub|sqrt|cmpe?|min|max)[a-z]*\td[0-9]/ { scalar[kernel]++ }

END {
  for (kernel in vector) vectorised++
  for (kernel in scalar) {
    if (kernel in calls || scalar[kernel] <= vector[kernel] + 0) continue
    print "Not vectorised: " kernel
    failed++
  }
  printf "%d floating-point kernels use NEON, and %d are scalar.\n", vectorised, failed
  exit failed || !vectorised
}

target_sources(tally_objects PRIVATE fallback.c pass.c)
# A GCC that has offload compilers installed would otherwise build the kernel for their devices too.
set_property(SOURCE fallback.c TARGET_DIRECTORY tally_objects
  PROPERTY COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-foffload=disable>)

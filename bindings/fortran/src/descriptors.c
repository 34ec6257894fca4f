/* Reads Fortran's array descriptors, for views.f90: Fortran itself cannot tell a stride. */
#include <ISO_Fortran_binding.h>
#include <stdint.h>

/* Returns an array's address, and sets its element's size and its strides in bytes. */
void *tally_fortran_layout(const CFI_cdesc_t *array, int64_t *size, int64_t *strides) {
  *size = (int64_t)array->elem_len;
  for (int d = 0; d < array->rank; d++) strides[d] = array->dim[d].sm;
  return array->base_addr;
}

/* Whether a pointer to values of `size` bytes selects a part of each element of an array, as p(:)%x
 * and z%im do.
 *
 * gfortran 12 cannot be trusted with those. It drops the part's offset for a POINTER argument,
 * passes a temporary copy for a TARGET one, and for a bind(C) one may move the address of an
 * allocatable `p` itself. They show only in its own descriptor, which has this form since GCC 8. */
#ifdef TALLY_GFORTRAN
typedef struct own_descriptor {
  void *base;
  size_t offset, element_size;
  int version;
  signed char rank, type;
  short attribute;
  ptrdiff_t span;
} own_descriptor;

int tally_fortran_is_part_(const own_descriptor *array, const int *size) {
  return array->rank > 0 && array->span != *size;
}
#else
int tally_fortran_is_part_(const void *array, const int *size) {
  (void)array;
  (void)size;
  return 0;
}
#endif

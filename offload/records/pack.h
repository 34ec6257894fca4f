/* Copies elements between a record's view of host memory and a contiguous array. */
#ifndef TALLY_OFFLOAD_RECORDS_PACK_H
#define TALLY_OFFLOAD_RECORDS_PACK_H

#include "offload/interface/record.h"

typedef enum tally_pack_direction { TALLY_PACK, TALLY_UNPACK } tally_pack_direction;

/* `packed` holds the first of the elements, which have `size` bytes each. */
void tally_copy_packed(const tally_record *record, const int64_t *view, tally_index_range elements,
                       int size, tally_pack_direction direction, char *packed);

#endif

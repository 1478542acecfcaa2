/* Windows and Breakpad print a GUID with the bytes of its first three fields reversed. */
#ifndef TD_BASE_GUID_H
#define TD_BASE_GUID_H

#include "base/buffer.h"

enum { GUID_SIZE = 16, GUID_DIGITS = 2 * GUID_SIZE };

/* Digit `index` of the GUID whose bytes are `hex`, in memory order and padded with zeros. */
uint8_t guid_digit(Bytes hex, size_t index);
/* Appends a Windows image's build id: the GUID and the age of its PDB, in lower case. */
void append_pdb_id(Buffer *out, const uint8_t *guid, uint32_t age);

#endif

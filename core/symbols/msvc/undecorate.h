#ifndef TD_SYMBOLS_MSVC_UNDECORATE_H
#define TD_SYMBOLS_MSVC_UNDECORATE_H

#include "base/buffer.h"

/* Appends the qualified name that one of MSVC's decorated names stands for, without parameters, and
 * spelled as the compiler spells procedures in a PDB. On x86, C names are decorated too. False,
 * with nothing appended, if `name` is not decorated or cannot be undone. */
bool msvc_undecorate(Bytes name, bool is_x86, Buffer *out);

#endif

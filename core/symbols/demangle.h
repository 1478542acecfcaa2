#ifndef TD_SYMBOLS_DEMANGLE_H
#define TD_SYMBOLS_DEMANGLE_H

#include "base/buffer.h"

/* Appends the C++ name that an Itanium-mangled one stands for. False, with nothing appended, if
 * `name` is not one. */
bool demangle_itanium(Bytes name, Buffer *out);

#endif

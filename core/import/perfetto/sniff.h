#ifndef TD_IMPORT_PERFETTO_SNIFF_H
#define TD_IMPORT_PERFETTO_SNIFF_H

#include "base/bytes.h"

/* Field 1, with a length. A trace is nothing but a run of these. */
enum { PACKET_TAG = 0x0a };

bool perfetto_sniff(Bytes head);

#endif

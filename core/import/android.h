#ifndef TD_IMPORT_ANDROID_H
#define TD_IMPORT_ANDROID_H

#include "model/trace.h"

/* How Android's runtime uses the mapping of this name, by Perfetto's rules. */
ArtKind android_mapping_kind(Bytes path);

#endif

/* Files that people bring in place of a trace, and what to tell them. */
#ifndef TD_INPUT_FOREIGN_H
#define TD_INPUT_FOREIGN_H

#include "base/bytes.h"

/* The rest of a sentence that begins with the file's name, and the way out. NULL if `head` is
 * nothing that we know. */
const char *foreign_file_problem(Bytes head);

#endif

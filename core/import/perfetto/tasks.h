/* Keeps track of which thread and process an id stands for while the log is replayed.
 *
 * Scheduling events give only tids. The process comes from other packets, often later ones. */
#ifndef TD_IMPORT_PERFETTO_TASKS_H
#define TD_IMPORT_PERFETTO_TASKS_H

#include "import/perfetto/perfetto.h"
#include "model/lifetimes.h"

typedef struct {
  Reader *reader;
  Trace *trace;
  Time now;
  Map thread_ranks, process_ranks; /* Of their names. */
  Map first_siblings; /* For a new thread, the oldest one known to share its process. */
  Map displaced;      /* By process and tid: threads whose tid another process has used since. */
  Map uids;           /* By process, plus 1. */
} Tasks;

/* Made if the id is new, or its last holder has ended. */
static inline ThreadId tasks_thread(Tasks *tasks, uint64_t key) {
  return thread_note(tasks->trace, key, LIFE_EXISTS, tasks->now);
}
ThreadId tasks_thread_in(Tasks *tasks, uint64_t process_key, uint64_t key);

ThreadId tasks_start(Tasks *tasks, uint64_t key, StringId name, uint64_t creator_key,
                     bool is_thread);
void tasks_rename(Tasks *tasks, uint64_t key, StringId name);
void tasks_end(Tasks *tasks, uint64_t key);
/* For the records from LOG_THREAD_NAME on. */
void tasks_describe(Tasks *tasks, const LogRecord *record);

/* Settles what needs the whole trace: owners, parents, kernel threads and machines. */
void tasks_finish(Tasks *tasks);
void tasks_free(Tasks *tasks);

#endif

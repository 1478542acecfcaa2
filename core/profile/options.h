/* The options of a call, parsed from JSON and checked.
 *
 * Each row of wasm/api/option-table.mjs becomes a field of `Options`, such as `thread_time`, and a
 * flag that says whether the caller gave it, such as `has_thread_time`. A choice is an int with
 * constants such as ART_HIDE. The options that only one query takes are read by name. */
#ifndef TD_PROFILE_OPTIONS_H
#define TD_PROFILE_OPTIONS_H

#include "base/json_reader.h"
#include "base/string_pool.h"
#include "model/trace_time.h"
#include "option_table.h"

/* Stands in a list of pids for the threads of no known process. */
#define UNKNOWN_PROCESS_KEY "unknown"

/* The size that `Options.warnings` stays under. */
enum { OPTION_WARNINGS_SIZE = 2048 };

typedef struct {
  uint32_t pid;
  uint32_t lifetime; /* Counts from 1, and 0 means every lifetime of the pid. */
} ProcessKey;

typedef struct {
  ProcessKey *items;
  uint32_t count, capacity;
  bool has_unknown; /* The list also holds UNKNOWN_PROCESS_KEY. */
} ProcessKeys;

typedef struct {
  ProcessKey process;
  Bytes tag;
} Tag;

typedef VEC(Tag) TagList;
typedef VEC(Bytes) TextList;
typedef VEC(int64_t) IntegerList;
typedef int ArtMode;

/* The part of a trace that td_begin is to load. */
typedef struct {
  TimeRange range;
  bool has_pids;
  bool lists_unknown_process;
  ProcessKeys pids;
} LoadOptions;

typedef struct {
  Context *context;
  Json json;
  JsonValue root;
  const char *text; /* What was parsed. It stays the caller's, and lasts only for the call. */
  Buffer warnings;  /* One line for each name that is no option of any call. */
  OPTION_FIELDS
  TimeRange range; /* From time_start to time_end, with an absent end left open. */
  LoadOptions load;
  int64_t only_thread;    /* A ThreadId, to which a view narrows the selection, or 0. */
  bool is_for_comparison; /* No ids in frames, whatever was asked. `aggregate` always sets it. */
  bool has_whole_stacks;  /* Set by options_keep_whole_stacks. */
} Options;

/* Fails the context with TD_USAGE if they are wrong. `text` may be NULL. The caller frees `options`
 * even after a failure. */
bool options_parse(Options *options, Context *context, const char *text);
void options_free(Options *options);

/* Takes back the options that filter or rewrite stacks by their names. The search for symbols needs
 * this, since a pattern cannot match a name that has yet to be found. */
static inline void options_keep_whole_stacks(Options *options) {
  options->focus_pattern = options->ignore_pattern = options->hide_pattern = NO_BYTES;
  options->has_focus_pattern = options->has_ignore_pattern = options->has_hide_pattern = false;
  options->collapse_modules = options->has_collapse_modules = false;
  options->hide_ignore_listed = options->has_hide_ignore_listed = false;
  options->has_whole_stacks = true;
}

/* The work that an option affects: the column `stage` of the table. */
enum { OPTIONS_LOAD = 1, OPTIONS_NAMING = 2, OPTIONS_SELECTION = 4, OPTIONS_TRANSFORM = 8 };

/* Appends a cache key to `out`. Two sets of options with equal keys are alike in all of `stages`.
 * The key is made from the fields, so it also tells apart copies that were changed after parsing.
 */
void options_key(const Options *options, unsigned stages, Buffer *out);

/* These read one of the table's QUERY_OPTIONS. They fail the context if it has another type. */
bool option_bool(const Options *options, const char *name, bool otherwise);
int64_t option_integer(const Options *options, const char *name, int64_t otherwise);
Bytes option_text(const Options *options, const char *name, Bytes otherwise);
/* The index of its value among `choices`, such as "self|total". The first is the default. */
int option_choice(const Options *options, const char *name, const char *choices);
/* A value of any type, such as a list, within `options->json`. It is 0 if the option is absent. */
JsonValue option_json(const Options *options, const char *name, JsonType type);

/* Takes PID or PID#LIFETIME off the start of `text`. */
bool process_key_parse(Bytes *text, ProcessKey *key);
void process_key_print(Buffer *out, ProcessKey key);

#endif

#include "base/time_log.h"

#include <assert.h>

#include "base/bytes.h"
#include "base/sort.h"

/* A record is a byte of kind and field count, the fields, and the time to the run's next record.
 * That of a run's last record is left out. */
enum { MAX_NUMBER_SIZE = 9 };
enum { BLOCK_SIZE = 64 << 10, MAX_RECORD_SIZE = 1 + (LOG_MAX_FIELDS + 1) * MAX_NUMBER_SIZE };

/* A number is as long as in LEB128, but its trailing zero bits count its further bytes, so that no
 * branch depends on its size. One of over 56 bits follows a zero byte. Both touch a whole word. */
static inline uint8_t *put_number(uint8_t *at, uint64_t value) {
  if (value >> 56) {
    *at = 0;
    memcpy(at + 1, &value, 8);
    return at + MAX_NUMBER_SIZE;
  }
  unsigned more = (63 - (unsigned)__builtin_clzll(value | 1)) * 37 >> 8; /* Divides by 7. */
  uint64_t word = (value << 1 | 1) << more;
  memcpy(at, &word, 8);
  return at + more + 1;
}

static inline uint64_t take_number(const uint8_t **at) {
  uint64_t word = load_u64(*at);
  if ((word & 0xff) == 0) {
    *at += MAX_NUMBER_SIZE;
    return load_u64(*at - 8);
  }
  unsigned size = (unsigned)__builtin_ctzll(word) + 1;
  *at += size;
  return word << (64 - 8 * size) >> (64 - 7 * size);
}

struct LogBlock {
  uint8_t *data;
  uint32_t runs_left;
};

struct LogRun {
  uint64_t first_time;
  uint32_t block;
  uint16_t start;
  uint16_t count;
};

struct LogHead {
  uint64_t time;
  uint64_t position; /* Of the run in the file, for ties. */
  const uint8_t *read;
  uint32_t left;
};

static bool start_block(TimeLog *log) {
  struct LogBlock block = {memory_resize(log->context, NULL, BLOCK_SIZE, 1), 0};
  if (!block.data || !VEC_PUSH(log->context, &log->blocks, block)) {
    memory_free(log->context, block.data);
    return false;
  }
  log->write = block.data;
  log->write_limit = block.data + BLOCK_SIZE - MAX_RECORD_SIZE;
  return true;
}

static bool start_run(TimeLog *log, uint64_t time) {
  if (!context_ok(log->context)) return false;
  if (log->write >= log->write_limit && !start_block(log)) return false;
  struct LogBlock *block = &log->blocks.items[log->blocks.count - 1];
  struct LogRun run = {time, log->blocks.count - 1, (uint16_t)(log->write - block->data), 0};
  if (!VEC_PUSH(log->context, &log->runs, run)) {
    log->write_limit = log->write;
    return false;
  }
  block->runs_left++;
  return true;
}

void time_log_add(TimeLog *log, uint64_t time, unsigned kind, const uint64_t *fields,
                  size_t count) {
  assert(!log->reading && kind <= LOG_MAX_KIND && count <= LOG_MAX_FIELDS);
  if (log->write < log->write_limit && time >= log->last_time) {
    log->write = put_number(log->write, time - log->last_time);
  } else if (!start_run(log, time)) {
    return;
  }
  uint8_t *write = log->write;
  *write++ = (uint8_t)(kind << 3 | count);
  for (size_t i = 0; i < count; i++) write = put_number(write, fields[i]);
  log->write = write;
  log->last_time = time;
  log->runs.items[log->runs.count - 1].count++;
}

static int compare_runs(const void *a, const void *b, const void *user) {
  (void)user;
  return COMPARE(((const struct LogRun *)a)->first_time, ((const struct LogRun *)b)->first_time);
}

static bool before(const struct LogHead *a, const struct LogHead *b) {
  return (a->time < b->time) | ((a->time == b->time) & (a->position < b->position));
}

/* A run joins the heap only when its time has come, so the heap stays as small as the CPU count. */
static void admit_due_runs(TimeLog *log) {
  for (; log->next_run < log->runs.count; log->next_run++) {
    const struct LogRun *run = &log->runs.items[log->next_run];
    if (log->heap.count && run->first_time > log->heap.items[0].time) return;
    struct LogHead head = {run->first_time, (uint64_t)run->block << 16 | run->start,
                           log->blocks.items[run->block].data + run->start, run->count};
    if (!VEC_PUSH(log->context, &log->heap, head)) return;
    struct LogHead *heap = log->heap.items;
    uint32_t at = log->heap.count - 1;
    for (; at && before(&head, &heap[(at - 1) / 2]); at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
    heap[at] = head;
  }
}

static void replace_top(TimeLog *log, struct LogHead head) {
  struct LogHead *heap = log->heap.items;
  uint32_t count = log->heap.count;
  uint32_t at = 0;
  for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && before(&heap[child + 1], &heap[child]);
    if (before(&head, &heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = head;
}

bool time_log_next(TimeLog *log, LogRecord *record) {
  if (!log->reading) {
    log->reading = true;
    VEC_SORT(log->context, &log->runs, compare_runs, NULL);
  }
  admit_due_runs(log);
  if (log->heap.count == 0 || !context_ok(log->context)) return false;

  struct LogHead head = log->heap.items[0];
  unsigned header = *head.read++;
  record->time = head.time;
  record->kind = header >> 3;
  for (unsigned i = 0; i < (header & 7); i++) record->fields[i] = take_number(&head.read);
  if (--head.left) {
    head.time += take_number(&head.read);
  } else {
    struct LogBlock *block = &log->blocks.items[head.position >> 16];
    if (--block->runs_left == 0) {
      memory_free(log->context, block->data);
      block->data = NULL;
    }
    head = log->heap.items[--log->heap.count];
  }
  replace_top(log, head);
  return true;
}

void time_log_free(TimeLog *log) {
  Context *context = log->context;
  for (uint32_t i = 0; i < log->blocks.count; i++) memory_free(context, log->blocks.items[i].data);
  VEC_FREE(context, &log->blocks);
  VEC_FREE(context, &log->runs);
  VEC_FREE(context, &log->heap);
  *log = (TimeLog){.context = context};
}

/* Says what each sample and scheduling record is to its threads, when only a part is loaded. */
#include "import/perfetto/perfetto.h"

/* A compact switch leaves it to the one before to say who leaves, and that one may be left out. */
static void sift_switch(Reader *reader, LoadRecord record) {
  Cpu *cpu = &reader->cpus.items[record.fields[0]];
  bool was_known = cpu->has_last_tid;
  if (record.kind == LOG_COMPACT_SWITCH && was_known) {
    record.kind = LOG_SWITCH;
    record.fields[record.count++] = cpu->last_tid;
  }
  cpu->has_last_tid = true;
  cpu->last_tid = (uint32_t)record.fields[1];
  if (!was_known) { /* From here on, the replay knows what runs on the CPU. */
    time_log_add(&reader->log, record.time, record.kind, record.fields, record.count);
    return;
  }
  /* Each CPU's idle task counts as a thread of its own, so that the CPU's last switch is kept. */
  uint64_t incoming =
      pack_ids(cpu->last_tid ? cpu->machine : (uint32_t)record.fields[0], cpu->last_tid);
  load_sift(reader->trace->load, &reader->log,
            &(Siftable){record,
                        {{ROLE_SWITCH_IN, incoming},
                         {ROLE_SWITCH_OUT, pack_ids(cpu->machine, (uint32_t)record.fields[3])}}});
}

static void sift_ftrace(Reader *reader, LoadRecord record) {
  Load *load = reader->trace->load;
  Cpu *cpu = &reader->cpus.items[record.fields[0]];
  if (record.time < load->scheduling_start) return;
  if (record.kind == LOG_GAP) {
    TIME_LOG_ADD(&reader->log, record.time, LOG_GAP, record.fields[0], cpu->last_tid);
    cpu->has_last_tid = false;
    cpu->last_tid = 0;
  } else if (record.kind == LOG_SWITCH || record.kind == LOG_COMPACT_SWITCH) {
    sift_switch(reader, record);
  } else {
    load_sift(
        load, &reader->log,
        &(Siftable){record, {{ROLE_WAKE, pack_ids(cpu->machine, (uint32_t)record.fields[1])}}});
  }
}

void perfetto_sift(Reader *reader, LoadRecord record) {
  const uint64_t *fields = record.fields;
  Siftable siftable = {record};
  if (record.kind == LOG_SAMPLE) {
    siftable.subjects[0] = (Subject){ROLE_OWN + (fields[0] << 16 | fields[2]), fields[1]};
  } else if (record.kind == LOG_ETW_SWITCH) {
    siftable.subjects[0] = (Subject){ROLE_SWITCH_OUT, fields[0]};
    siftable.subjects[1] = (Subject){ROLE_SWITCH_IN, fields[1]};
  } else if (record.kind == LOG_ETW_READY) {
    siftable.subjects[0] = (Subject){ROLE_WAKE, fields[0]};
  } else {
    sift_ftrace(reader, record);
    return;
  }
  load_sift(reader->trace->load, &reader->log, &siftable);
}

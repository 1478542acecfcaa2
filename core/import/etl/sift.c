/* Says what each sample, stack and switch is to its threads, when only a part is loaded. */
#include "base/varint.h"
#include "import/etl/etl.h"

void etl_sift(Etl *etl, LoadRecord record) {
  const uint64_t *fields = record.fields;
  Siftable siftable = {record, {{ROLE_SAMPLE, fields[0]}}};
  if (record.kind == ETL_SWITCH) {
    /* Each CPU's idle thread counts as one of its own, so that the CPU's last switch is kept. */
    siftable.subjects[0] = (Subject){ROLE_SWITCH_IN, fields[1] ? fields[1] : fields[0] << 32};
    siftable.subjects[1] = (Subject){ROLE_SWITCH_OUT, fields[2]};
  } else if (record.kind == ETL_READY) {
    siftable.subjects[0] = (Subject){ROLE_WAKE, fields[1]};
  } else if (record.kind >= ETL_KERNEL_STACK) {
    /* A thread's first fragments after the range end the stacks of its last events within it. */
    siftable.subjects[0].role = ROLE_OWN + record.kind;
    siftable.delay = (uint64_t)unzigzag(fields[2]);
    if (record.kind <= ETL_COMPLETE_STACK) siftable.record.stack_fields = 1 << 3;
  }
  load_sift(etl->trace->load, &etl->activity_log, &siftable);
}

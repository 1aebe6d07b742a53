#ifndef HVT_JUDGE_H
#define HVT_JUDGE_H

#include <stdint.h>

#include "formats/hvt_records.h"
#include "formats/hvt_states.h"

#define HVT_JUDGE_BATCH 1024

extern hvt_record hvt_judge_records[HVT_JUDGE_BATCH];
extern hvt_verdict hvt_judge_verdicts[HVT_JUDGE_BATCH];

/* Takes the next `count` records of a log, and returns how many days they finished.
 * `first` begins another log. A count of zero finishes its last day. */
uint32_t hvt_judge(uint32_t count, uint32_t first);

#endif

/* The drone index on its own, for the host's reports. */
#include "hvt_judge.h"

#include "analysis/hvt_index.h"

hvt_record hvt_judge_records[HVT_JUDGE_BATCH];
hvt_verdict hvt_judge_verdicts[HVT_JUDGE_BATCH];

uint32_t hvt_judge(uint32_t count, uint32_t first) {
    static hvt_index index;
    static uint32_t last_time_s;
    uint32_t verdicts = 0;
    if (first) {
        hvt_index_start(&index);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (hvt_index_add(&index, &hvt_judge_records[i])) {
            hvt_judge_verdicts[verdicts++] = index.verdict;
        }
        last_time_s = hvt_judge_records[i].time_s;
    }
    /* Any time that is far enough from the last record's ends its day. */
    if (count == 0 && hvt_index_reach(&index, last_time_s ^ UINT32_C(0x80000000))) {
        hvt_judge_verdicts[verdicts++] = index.verdict;
    }
    return verdicts;
}

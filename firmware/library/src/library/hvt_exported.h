/* What `hivetone export` writes for each model. */
#ifndef HVT_EXPORTED_H
#define HVT_EXPORTED_H

#include "hivetone.h"
#include "model/hvt_checksums.h"

/* The reference's answers for the self-test's sound. */
typedef struct {
    uint32_t checksums[HVT_STAGE_COUNT];
    const int32_t *features_q16;
    int32_t feature_tolerance_q16;
    /* The rest is for those features exactly, since a network may magnify their rounding. */
    uint64_t lowest_error_q32;
    uint64_t highest_error_q32;
    int32_t lowest_scores_q16[HVT_MAX_CLASSES];
    int32_t highest_scores_q16[HVT_MAX_CLASSES];
} hvt_test_vector;

struct hivetone_model {
    hvt_model core;
    const char *id;
    hvt_test_vector expected;
};

#endif

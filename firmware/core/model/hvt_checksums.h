/* A CRC-32 of what each stage of the classifier computes with. It reads the tables themselves, so
 * `hivetone verify` notices one changed entry even where no clip would show it. */
#ifndef HVT_CHECKSUMS_H
#define HVT_CHECKSUMS_H

#include <stdint.h>

#include "model/hvt_model.h"

typedef enum {
    HVT_STAGE_BANDS,
    HVT_STAGE_WINGBEAT, /* its checksum is 0 where there is no profile */
    HVT_STAGE_FEATURES,
    HVT_STAGE_ERROR,
    HVT_STAGE_CLASS,
    HVT_STAGE_COUNT
} hvt_stage;

/* That of HVT_STAGE_BANDS, which needs no model. Stored calibrations hold it, to say which bands
 * they were measured with, so it must stay the same for the same front end. */
uint32_t hvt_bands_checksum(void);

uint32_t hvt_stage_checksum(const hvt_model *model, hvt_stage stage);

#endif

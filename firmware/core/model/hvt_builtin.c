#include "generated/hvt_model_tables.h"

const hvt_model hvt_builtin_model = HVT_MODEL_INITIALISER;

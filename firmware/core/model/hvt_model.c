#include "model/hvt_model.h"

const char *hvt_class_name(const hvt_model *model, uint32_t output) {
    return model->names + output * HVT_CLASS_NAME_BYTES;
}

const char *hvt_own_class_name(const hvt_model *model, int own_index) {
    for (uint32_t output = 0; output < model->class_count; output++) {
        if (model->roles[output] == HVT_ROLE_OWN && own_index-- == 0) {
            return hvt_class_name(model, output);
        }
    }
    return NULL;
}

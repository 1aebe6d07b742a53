/* The conversation with a host: whether there is one, its baud rate, and the greeting. */
#ifndef HVT_CONNECTION_H
#define HVT_CONNECTION_H

#include "protocol/hvt_framing.h"

void hvt_connection_reset(void);

/* Takes a bounded number of bytes from the port. A request opens the connection, and must be
 * answered with hvt_connection_reply. A long silence closes it. */
hvt_received hvt_connection_receive(hvt_request *request);

/* `outcome` is an HVT_OUTCOME_*. */
void hvt_connection_reply(const hvt_request *request, uint8_t outcome, const hvt_reply *reply);

/* True from a valid request until a goodbye, or HVT_HOST_SILENCE_MS without another request. */
bool hvt_connection_is_open(void);

/* Answers HELLO, GOODBYE, SET_BAUD, ECHO, CHECKSUMS and RESOURCES. It knows no other message. */
uint8_t hvt_connection_answer(const hvt_request *request, hvt_reply *reply);

#endif

/* One TCP connection, with or without TLS. Looking a name up and shaking hands block for seconds,
 * so a task of its own opens it, and the main task goes on serving the watchdog and the host. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "esp_crt_bundle.h"
#include "esp_tls.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

#include "hvt_port_socket.h"
#include "uplink/hvt_radio.h"

#define OPEN_LIMIT_MS 10000
#define OPENER_STACK_BYTES 8192
#define OPENER_PRIORITY 1 /* the main task's */

typedef struct {
    atomic_int owners; /* the main task and the opener; the last to let go frees it */
    atomic_int state;
    esp_tls_t *tls;
    uint16_t port;
    bool is_plain;
    char host[HVT_HOST_BYTES];
    char ca_certificate[];
} connection;

static connection *current;

static void let_go(connection *it) {
    if (atomic_fetch_sub(&it->owners, 1) == 1) {
        if (it->tls) {
            esp_tls_conn_destroy(it->tls);
        }
        free(it);
    }
}

static uint8_t failure_of(esp_tls_t *tls) {
    esp_tls_error_handle_t errors = NULL;
    int code = 0, flags = 0;
    esp_tls_get_error_handle(tls, &errors);
    switch (esp_tls_get_and_clear_last_error(errors, &code, &flags)) {
    case ESP_ERR_ESP_TLS_CANNOT_RESOLVE_HOSTNAME:
        return HVT_UPLOAD_UNKNOWN_HOST;
    case ESP_ERR_MBEDTLS_X509_CRT_PARSE_FAILED:
        return HVT_UPLOAD_BAD_CERTIFICATE;
    case ESP_ERR_MBEDTLS_SSL_HANDSHAKE_FAILED:
        /* Mbed TLS makes the second out of the first, when the bundle's check returns that. */
        return -code == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED || -code == MBEDTLS_ERR_X509_FATAL_ERROR
                   ? HVT_UPLOAD_BAD_CERTIFICATE
                   : HVT_UPLOAD_TLS_FAILED;
    default:
        return HVT_UPLOAD_NO_BROKER;
    }
}

static uint8_t open_and_wait(connection *it) {
    esp_tls_cfg_t config = {.timeout_ms = OPEN_LIMIT_MS, .is_plain_tcp = it->is_plain};
    if (it->ca_certificate[0]) {
        config.cacert_buf = (const unsigned char *)it->ca_certificate;
        config.cacert_bytes = strlen(it->ca_certificate) + 1;
    } else {
        config.crt_bundle_attach = esp_crt_bundle_attach;
    }
    if (!(it->tls = esp_tls_init())) {
        return HVT_UPLOAD_RADIO_FAILED;
    }
    if (esp_tls_conn_new_sync(it->host, (int)strlen(it->host), it->port, &config, it->tls) != 1) {
        return failure_of(it->tls);
    }
    int descriptor;
    return esp_tls_get_conn_sockfd(it->tls, &descriptor) == ESP_OK &&
                   fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0
               ? HVT_UPLOAD_DONE
               : HVT_UPLOAD_RADIO_FAILED;
}

static void opener(void *argument) {
    connection *const it = argument;
    atomic_store(&it->state, open_and_wait(it));
    let_go(it);
    vTaskDelete(NULL);
}

void hvt_board_socket_open(const hvt_endpoint *endpoint) {
    hvt_port_socket_close();
    /* Mbed TLS checks dates by the system's time, which nothing else here reads. */
    settimeofday(&(struct timeval){.tv_sec = endpoint->time_s}, NULL);
    if (!(current = calloc(1, sizeof *current + strlen(endpoint->ca_certificate) + 1))) {
        return;
    }
    atomic_init(&current->owners, 2);
    atomic_init(&current->state, HVT_UPLOAD_UNDER_WAY);
    current->port = endpoint->port;
    current->is_plain = !endpoint->tls;
    strncpy(current->host, endpoint->host, sizeof current->host - 1);
    strcpy(current->ca_certificate, endpoint->ca_certificate);
    if (xTaskCreate(opener, "opener", OPENER_STACK_BYTES, current, OPENER_PRIORITY, NULL) !=
        pdPASS) {
        free(current);
        current = NULL;
    }
}

uint8_t hvt_board_socket_state(void) {
    return current ? (uint8_t)atomic_load(&current->state) : HVT_UPLOAD_RADIO_FAILED;
}

static int moved(ssize_t result) {
    const bool must_wait = current->is_plain ? result < 0 && errno == EAGAIN
                                             : result == ESP_TLS_ERR_SSL_WANT_READ ||
                                                   result == ESP_TLS_ERR_SSL_WANT_WRITE;
    return result > 0 ? (int)result : must_wait ? 0 : -1;
}

int hvt_board_radio_write(const uint8_t *bytes, size_t size) {
    return moved(esp_tls_conn_write(current->tls, bytes, size));
}

int hvt_board_radio_read(uint8_t *bytes, size_t capacity) {
    return moved(esp_tls_conn_read(current->tls, bytes, capacity));
}

void hvt_port_socket_close(void) {
    if (current) {
        let_go(current);
        current = NULL;
    }
}

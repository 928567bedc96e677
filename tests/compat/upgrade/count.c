/* Sends 0, 1, 2 and so on, one number for each frame, and prints every input as "FRAME SEAT NUMBER". It uses
 * only what 0.1.0 has. Usage: count HOST:PORT PLAYER */
#include <inttypes.h>
#include <lockstep/lockstep.h>
#include <stdio.h>
#include <stdlib.h>

#define IDLE_NS 100000000

static void run_frame(lockstep_client *client, const lockstep_frame *frame) {
    static uint64_t sent;
    static uint64_t seen;
    for (uint32_t i = 0; i < frame->input_count; i++, seen++) {
        const lockstep_input *input = &frame->inputs[i];
        printf("%" PRIu32 " %u %.*s\n", frame->number, (unsigned)input->seat, (int)input->size,
               (const char *)input->data);
    }
    fflush(stdout);
    if (frame->hash_due) {
        lockstep_client_report_hash(client, frame->number, seen);
    }
    char text[24];
    int size = snprintf(text, sizeof text, "%" PRIu64, sent);
    sent += lockstep_client_send(client, text, (size_t)size, NULL) == LOCKSTEP_OK;
}

int main(int count, char **arguments) {
    lockstep_client_options options = lockstep_client_defaults();
    options.room = "count";
    options.player = count == 3 ? arguments[2] : NULL;
    lockstep_client *client = NULL;
    lockstep_socket *socket = NULL;
    if (lockstep_client_create(&options, &client) != LOCKSTEP_OK ||
        lockstep_socket_open(client, arguments[1], &socket) != LOCKSTEP_OK) {
        return EXIT_FAILURE;
    }
    fprintf(stderr, "library %s\n", lockstep_version());
    lockstep_client_set_ready(client, true);
    lockstep_reason reason = LOCKSTEP_REASON_NONE;
    while (!reason) {
        lockstep_socket_wait(socket, IDLE_NS);
        lockstep_socket_pump(socket);
        for (const lockstep_event *event; (event = lockstep_client_poll(client));) {
            reason = event->type == LOCKSTEP_EVENT_CLOSED ? event->reason : reason;
        }
        for (const lockstep_frame *frame; (frame = lockstep_client_next_frame(client));) {
            run_frame(client, frame);
        }
    }
    fprintf(stderr, "%s\n", lockstep_reason_name(reason));
    lockstep_socket_close(socket);
    lockstep_client_destroy(client);
    return EXIT_SUCCESS;
}

// Calls into each part of the library, so that linking needs them all, and their dependencies.
#include <cstdio>
#include <lockstep/lockstep.h>

int main() {
    lockstep_client_options options = lockstep_client_defaults();
    options.room = "room";
    options.player = "player";
    lockstep_client *client = nullptr;
    lockstep_socket *socket = nullptr;
    bool opened = lockstep_client_create(&options, &client) == LOCKSTEP_OK &&
                  lockstep_socket_open(client, "127.0.0.1", &socket) == LOCKSTEP_OK;
    lockstep_socket_close(socket);
    lockstep_client_destroy(client);
    std::puts(lockstep_version());
    return opened && lockstep_clock_defaults().max_steps > 0 ? 0 : 1;
}

/* lockstep-rivals: what compare.py runs beside lockstepd. It is not installed. */
#include "rivals.h"

int main(int argc, char **argv) {
    static const bench_command *const commands[] = {&rival_floor_serve_command, &rival_floor_load_command,
                                                    &rival_enet_serve_command,  &rival_enet_load_command,
                                                    &rival_proxy_command,       NULL};
    return bench_main("lockstep-rivals", commands, argc, argv);
}

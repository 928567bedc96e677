/* The rules that span several keys. The nodes only give each mistake its line. */
#ifndef LS_CONFIG_RULES_H
#define LS_CONFIG_RULES_H

#include "config/tree.h"

void ls_rules_check_server(const ls_config *config, const ls_node *root, ls_report *report);

/* Checks one item of the list of rooms, by itself and against the earlier ones. */
void ls_rules_check_room(const ls_relay_settings *relay, const ls_node *list, size_t index,
                         ls_report *report);

#endif

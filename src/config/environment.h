/* Settings from the environment, where a container gets them. They win over the file's. */
#ifndef LS_CONFIG_ENVIRONMENT_H
#define LS_CONFIG_ENVIRONMENT_H

#include "config/reader.h"

#define LS_ROOMS_VARIABLE "LOCKSTEPD_ROOMS"
#define LS_TOKEN_SECRET_VARIABLE "LOCKSTEPD_TOKEN_SECRET"
#define LS_TICKET_SECRET_VARIABLE "LOCKSTEPD_TICKET_SECRET"
#define LS_ADMIN_SECRET_VARIABLE "LOCKSTEPD_ADMIN_SECRET"
#define LS_WEBHOOK_SECRET_VARIABLE "LOCKSTEPD_WEBHOOK_SECRET"

/* NULL if the variable is unset or empty. Docker Compose passes an unset variable on as an empty one. */
const char *ls_environment_get(const char *name);

/* Applies LOCKSTEPD_SECTION_KEY for every key outside the rooms, and reports misspelt ones. */
void ls_environment_read(const ls_reader *reader, ls_config *config);

#endif

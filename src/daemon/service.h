/* What the daemon tells a service manager. */
#ifndef LS_DAEMON_SERVICE_H
#define LS_DAEMON_SERVICE_H

/* Sends a state such as "READY=1" to $NOTIFY_SOCKET, if that is set. */
void ls_service_notify(const char *state);

#endif

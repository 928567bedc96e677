/* The files that tell tools on this machine how to reach the admin port. The config cannot tell them: it may
 * have been edited, or its certificate renewed, since the daemon read it. */
#ifndef LS_SERVICES_ADMIN_CONTACT_H
#define LS_SERVICES_ADMIN_CONTACT_H

#include "daemon/certificate.h"
#include "storage/disk.h"

/* Writes the port's URL to the file that $LOCKSTEPD_HEALTH_FILE names, if it is set. `bound` is NULL, and the
 * file empty, if the API is off. */
bool ls_contact_write_url(const ls_host_port *bound, bool has_tls, ls_config_error *error);

/* Writes STATE_DIR/admin.pin, by which lockstepctl recognises the certificate that is being served. */
bool ls_contact_write_pin(const ls_disk *disk, const ls_certificate *certificate, ls_config_error *error);

#endif

#include "services/admin/contact.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "config/environment.h"
#include "config/files.h"

/* Goes through a temporary file, so that a reader never sees half of the text. ls_file_replace() cannot
 * serve here, since the URL's file may be outside the state folder. */
static bool replace(const char *path, const char *text, ls_config_error *error) {
    char present[LS_PATH_SIZE] = "";
    /* A full disk must not fail a start that has nothing new to say. */
    if (!ls_file_read(path, present, sizeof present - 1, &(size_t){0}) && strcmp(present, text) == 0) {
        return true;
    }
    char temporary[2 * LS_PATH_SIZE];
    snprintf(temporary, sizeof temporary, "%s.new", path);
    FILE *file = ls_fopen_private(temporary);
    bool is_written = file && fputs(text, file) >= 0;
    if (file && fclose(file) == 0 && is_written && rename(temporary, path) == 0) {
        return true;
    }
    const char *cause = strerror(errno);
    char quoted[LS_PATH_SIZE];
    snprintf(error->text, sizeof error->text, "cannot write %s: %s",
             ls_text_quoted(quoted, sizeof quoted, path), cause);
    return false;
}

bool ls_contact_write_url(const ls_host_port *bound, bool has_tls, ls_config_error *error) {
    const char *path = ls_environment_get("LOCKSTEPD_HEALTH_FILE");
    char url[LS_HOST_PORT_TEXT_SIZE + 16] = "";
    if (bound) {
        ls_host_port_url(*bound, has_tls, url, sizeof url);
        ls_append(url, sizeof url, "\n");
    }
    return !path || replace(path, url, error);
}

bool ls_contact_write_pin(const ls_disk *disk, const ls_certificate *certificate, ls_config_error *error) {
    char path[LS_PATH_SIZE + sizeof "/" LS_ADMIN_PIN_FILE];
    ls_disk_path(disk, &(ls_file){LS_FOLDER_ROOT, LS_ADMIN_PIN_FILE}, path, sizeof path);
    return replace(path, certificate->pin, error);
}

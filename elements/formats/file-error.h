/* The error for a file whose contents cannot be read or written. */
#pragma once

#include <glib.h>

#define XCORR_FILE_ERROR (xcorr_file_error_quark ())
GQuark xcorr_file_error_quark (void);
/* Sets @error and returns FALSE. */
gboolean xcorr_file_fail (GError **error, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* The static analyser does not look into variadic functions. */
#ifdef __clang_analyzer__
#define xcorr_file_fail(...) (xcorr_file_fail (__VA_ARGS__), FALSE)
#endif

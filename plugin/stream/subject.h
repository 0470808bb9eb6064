/* The subjects of a stream's tag, each a structure of named texts. */
#pragma once

#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

/* NULL if the stream has no such subject. */
const GstStructure *gst_xcorr_subject_get (
    const GstXcorrStream *stream, const gchar *subject);

/* A @text of NULL removes the name. */
void gst_xcorr_subject_set_text (GstXcorrStream *stream, const gchar *subject,
    const gchar *name, const gchar *text);
/* With spaces between them; a @count of 0 removes the name. */
void gst_xcorr_subject_set_numbers (GstXcorrStream *stream,
    const gchar *subject, const gchar *name, const gdouble *numbers,
    gsize count);
/* NULL if there is no such text. */
const gchar *gst_xcorr_subject_get_text (
    const GstXcorrStream *stream, const gchar *subject, const gchar *name);
/* Returns: (transfer full): the names, in the order of setting; never NULL. */
GStrv gst_xcorr_subject_list (
    const GstXcorrStream *stream, const gchar *subject);

G_END_DECLS

/* The keys and values of a text header. A getter that meets a bad value gives
 * a harmless one and keeps the first error for xcorr_keywords_check(). */
#pragma once

#include "elements/formats/voltage/recording.h"

typedef struct XcorrKeywords XcorrKeywords;

/* @origin names the header in messages, such as "the header of a.dada". */
XcorrKeywords *xcorr_keywords_new (const gchar *origin);
void xcorr_keywords_free (XcorrKeywords *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrKeywords, xcorr_keywords_free)

const gchar *xcorr_keywords_origin (const XcorrKeywords *keys);
/* The first value of a key stays, and an empty one is none. */
void xcorr_keywords_add (
    XcorrKeywords *keys, const gchar *key, const gchar *value);
void xcorr_keywords_remove (XcorrKeywords *keys, const gchar *key);
gboolean xcorr_keywords_check (XcorrKeywords *keys, GError **error);

/* NULL if absent. */
const gchar *xcorr_keywords_text (const XcorrKeywords *keys, const gchar *key);
/* Whether the value is @text, in either case. */
gboolean xcorr_keywords_is (
    const XcorrKeywords *keys, const gchar *key, const gchar *text);
/* The key must be there. */
gint64 xcorr_keywords_integer (
    XcorrKeywords *keys, const gchar *key, gint64 minimum, gint64 maximum);
gint64 xcorr_keywords_integer_or (XcorrKeywords *keys, const gchar *key,
    gint64 minimum, gint64 maximum, gint64 fallback);
/* The value times 10 to the @power, rounded once; NAN if absent. */
gdouble xcorr_keywords_number (
    XcorrKeywords *keys, const gchar *key, gint power);
/* NAN for 0 too, which recorders write for a step that they do not know. */
gdouble xcorr_keywords_nonzero (
    XcorrKeywords *keys, const gchar *key, gint power);
/* The same for a time step, which cannot be negative. */
gdouble xcorr_keywords_period (
    XcorrKeywords *keys, const gchar *key, gint power);
/* 0 if absent. */
XcorrSplitNumber xcorr_keywords_split_number (
    XcorrKeywords *keys, const gchar *key);
/* Sets the recording's direction from hours and degrees, or warns. */
void xcorr_keywords_read_direction (const XcorrKeywords *keys,
    const gchar *ra_key, const gchar *dec_key, XcorrRecording *recording,
    const XcorrWarner *warner);

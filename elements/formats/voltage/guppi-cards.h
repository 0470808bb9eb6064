/* Composes the cards of a GUPPI RAW header. */
#pragma once

#include "elements/formats/voltage/recording.h"

/* Returns: (transfer full): the cards that all blocks of @recording share. */
GString *xcorr_guppi_cards_compose (
    const XcorrRecording *recording, const XcorrWarner *warner, GError **error);
void xcorr_guppi_cards_add_integer (
    GString *cards, const gchar *key, gint64 value);
void xcorr_guppi_cards_add_end (GString *cards);

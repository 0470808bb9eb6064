/* Reads a PSRDADA file: one text header, then voltages to the end. */
#pragma once

#include "elements/formats/voltage/sample-layout.h"

/* What the header may fail to say. */
typedef struct {
  gchar *order;          /* NULL to follow the header */
  guint64 group_samples; /* 0 to follow the header */
} XcorrDadaSettings;

typedef struct {
  XcorrDiskFile *file;
  guint64 data_start;
  XcorrSampleLayout layout;
} XcorrDadaReader;

/* Fills @recording. */
XcorrDadaReader *xcorr_dada_reader_open (const gchar *path,
    const XcorrDadaSettings *settings, XcorrRecording *recording,
    const XcorrWarner *warner, GError **error);
void xcorr_dada_reader_close (XcorrDadaReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrDadaReader, xcorr_dada_reader_close)

gboolean xcorr_dada_reader_read (const XcorrDadaReader *reader,
    const XcorrWindow *window, gpointer output, GError **error);

/* Gathers voltages into blocks of one length, and writes them as GUPPI RAW. */
#pragma once

#include "elements/formats/voltage/recording.h"

typedef struct {
  guint64 block_samples;   /* 0 to choose */
  guint64 blocks_per_file; /* 0 for one file */
  gboolean directio;
} XcorrGuppiWriterSettings;

/* Gives the path to write in place of @target. Earlier files are closed. */
typedef const gchar *(*XcorrGuppiStager) (
    gpointer owner, const gchar *target, GError **error);

/* A run of times. */
typedef struct {
  guint64 n_times;
  const guint8 *samples; /* [ant][chan][time][pol], or NULL if all are lost */
  const guint8 *valid;   /* NULL, or 0 where a sample is lost */
  gboolean valid_by_channel; /* [ant][chan][time], or else [ant][time] */
} XcorrGuppiRun;

typedef struct XcorrGuppiWriter XcorrGuppiWriter;

/* @stage is called with the warner's owner. */
XcorrGuppiWriter *xcorr_guppi_writer_new (const gchar *path,
    const XcorrGuppiWriterSettings *settings, const XcorrRecording *recording,
    XcorrGuppiStager stage, const XcorrWarner *warner, GError **error);
void xcorr_guppi_writer_free (XcorrGuppiWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrGuppiWriter, xcorr_guppi_writer_free)

gboolean xcorr_guppi_writer_append (
    XcorrGuppiWriter *writer, const XcorrGuppiRun *run, GError **error);
/* Writes the last block and closes the file. */
gboolean xcorr_guppi_writer_finish (XcorrGuppiWriter *writer, GError **error);

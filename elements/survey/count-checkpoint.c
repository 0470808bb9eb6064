/* Counts that save their work and resume it. Each count of a run has a record:
 * how many of its tasks are done, and then the kernel's words. */
#include "elements/survey/counting-private.h"

/* So that a save is never much later than it is due. */
#define BATCHES_PER_INTERVAL 8
/* A stop loses the batch that it cancels. */
#define MOST_BATCH_SECONDS 10.0

typedef struct {
  XcorrCountMemory *memory;
  guint record;
  GString *identity;
  GError **error;
  gboolean has_record; /* a count without work has none */
} Keeper;

static gsize
words_bytes (const XcPairState *state)
{
  return state->n_words * sizeof *state->words;
}

static bool
restore (void *user_data, XcPairState *state)
{
  Keeper *keeper = user_data;
  GBytes *record;

  keeper->has_record = TRUE;
  g_string_append_printf (keeper->identity,
      "\ntasks=%016" G_GINT64_MODIFIER "x\n", state->tasks_checksum);
  if (!gst_xcorr_checkpoint_get (keeper->memory->checkpoint, keeper->record,
          keeper->identity->str, sizeof state->n_done + words_bytes (state),
          &record, keeper->error))
    return false;
  if (record != NULL) {
    const guint64 *numbers = g_bytes_get_data (record, NULL);

    state->n_done = numbers[0];
    memcpy (state->words, numbers + 1, words_bytes (state));
  }
  return true;
}

static bool
keep (void *user_data, const XcPairState *state)
{
  const Keeper *keeper = user_data;
  GstXcorrCheckpoint *checkpoint = keeper->memory->checkpoint;
  const gsize size = sizeof state->n_done + words_bytes (state);
  guint64 *numbers = g_try_malloc (size);

  if (numbers == NULL)
    return gst_xcorr_fail (keeper->error, GST_XCORR_ERROR_MEMORY,
        "there is no memory for %zu bytes of checkpoint; ask for fewer bins or "
        "regions",
        size);
  numbers[0] = state->n_done;
  memcpy (numbers + 1, state->words, words_bytes (state));
  gst_xcorr_checkpoint_put (checkpoint, keeper->record, keeper->identity->str,
      g_bytes_new_take (numbers, size));
  return !gst_xcorr_checkpoint_is_due (checkpoint) ||
      gst_xcorr_checkpoint_save (checkpoint, keeper->error);
}

static void
append_sample (GString *text, const XcorrCounting *counting, XcorrSample sample)
{
  g_string_append_printf (text, " %s[%zu::%zu]",
      counting->sources[sample.input].name, sample.first, sample.step);
}

gboolean
xcorr_count_resumably (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, XcPairShare *share,
    GError **error)
{
  XcorrCountMemory *memory = counting->memory;
  g_autoptr (GString) identity = g_string_new (counting->loaded);
  Keeper keeper = { memory, memory->n_counts, identity, error, FALSE };
  const XcPairKeeper calls = { restore, keep, &keeper,
    MIN (memory->settings.interval_s / BATCHES_PER_INTERVAL,
        MOST_BATCH_SECONDS) };

  g_string_append (identity, "\npairs=");
  for (guint i = 0; i < (second != NULL ? 2 : 1); i++)
    append_sample (identity, counting, counting->samples[i]);

  share->keeper = &calls;
  const gboolean succeeded = xc_pair_counter_run (
      &counting->context, counting->counter, first, second, counts, share);
  share->keeper = NULL;
  memory->n_counts += keeper.has_record;
  return succeeded;
}

GstStateChangeReturn
xcorr_count_memory_change_state (XcorrCountMemory *memory, GstElement *element,
    GstElementClass *parent, GstStateChange transition)
{
  const gboolean is_starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  GError *error = NULL;

  if (is_starting &&
      !gst_xcorr_checkpoint_open (
          &memory->checkpoint, element, &memory->settings, &error)) {
    gst_xcorr_post_error (element, error);
    return GST_STATE_CHANGE_FAILURE;
  }

  const GstStateChangeReturn result =
      parent->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (is_starting && result == GST_STATE_CHANGE_FAILURE)) {
    g_clear_pointer (&memory->checkpoint, gst_xcorr_checkpoint_close);
    memory->n_counts = 0;
  }
  return result;
}

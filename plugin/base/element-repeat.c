/* Keeps an array of a fixed or held input, to give it again. */
#include "plugin/base/element-private.h"

static XcorrPiece *
copy_piece (const XcorrPiece *original)
{
  XcorrPiece *piece = g_memdup2 (original, sizeof *piece);

  gst_xcorr_stream_ref (piece->stream);
  gst_buffer_ref (piece->buffer);
  return piece;
}

void
xcorr_repeat_forget (XcorrInput *input)
{
  g_queue_clear_full (&input->kept, (GDestroyNotify) xcorr_piece_free);
  input->n_arrays = 0;
  input->repeats = FALSE;
  input->held_until = 0;
}

gboolean
xcorr_repeat_note (
    XcorrInput *input, const gchar *pad_name, XcorrPiece *piece, GError **error)
{
  const gboolean is_fixed = input->mode == GST_XCORR_INPUT_FIXED;
  const gboolean is_whole =
      piece->end - piece->start == gst_xcorr_info_length (&piece->stream->info);

  if (input->repeats || input->mode == GST_XCORR_INPUT_IN_STEP)
    return TRUE;
  if (piece->start == 0)
    input->n_arrays++;
  if (is_fixed && input->n_arrays > 1)
    return GST_XCORR_BAD_FORMAT (error,
        "the pad '%s' is fixed, so it takes one array, but a second one came",
        pad_name);

  if (!is_fixed && (input->n_arrays > 1 || !is_whole)) {
    g_queue_clear_full (&input->kept, (GDestroyNotify) xcorr_piece_free);
    return TRUE;
  }
  /* Fetched first, so that it is uploaded only once. */
  if (!xcorr_intake_fetch (&input->intake, piece, error))
    return FALSE;
  g_queue_push_tail (&input->kept, copy_piece (piece));
  return TRUE;
}

void
xcorr_repeat_again (XcorrInput *input)
{
  for (const GList *link = input->kept.head; link != NULL; link = link->next)
    g_queue_push_tail (&input->pieces, copy_piece (link->data));
  input->repeats = TRUE;
}

gboolean
xcorr_repeat_hold (XcorrInput *input, const XcorrPiece *lead, GError **error)
{
  input->held_until = 0;
  if (input->current == NULL || !xcorr_input_is_in_step (input) ||
      lead->end == gst_xcorr_info_length (&lead->stream->info))
    return TRUE;
  if (!xcorr_intake_fetch (&input->intake, input->current, error))
    return FALSE;
  input->uncut = copy_piece (input->current);
  input->cut = input->uncut->start;
  input->held_until = lead->end;
  return TRUE;
}

void
xcorr_repeat_end_hold (XcorrInput *input, const XcorrInput *lead)
{
  const GList *link = lead->pieces.head;
  const XcorrPiece *next = link != NULL ? link->data : NULL;

  if (input->held_until > 0 &&
      (next != NULL ? next->start < input->held_until : lead->ended)) {
    g_clear_pointer (&input->uncut, xcorr_piece_free);
    input->held_until = 0;
  }
}

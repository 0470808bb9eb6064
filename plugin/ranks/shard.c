#include "plugin/ranks/shard.h"

#include "gst/xcorr/properties.h"
#include "plugin/error.h"
#include "plugin/ranks/job.h"
#include "plugin/stream/subject.h"

#define SUBJECT "part"

enum {
  SHARD_NONE,
  SHARD_AUTO
};

GST_XCORR_DEFINE_ENUM (shard_mode_type, "GstXcorrShardMode",
    { SHARD_NONE, "All the work", "none" },
    { SHARD_AUTO, "This rank's share under mpirun, and otherwise all", "auto" })

typedef struct {
  gsize offset;
  gboolean is_always;
  GstStateChangeReturn (*change_state) (GstElement *, GstStateChange);
} Installation;

static const gchar *const kind_names[] = { "", "range", "work", "copy" };

static GQuark
installation_quark (void)
{
  return g_quark_from_static_string ("xcorr-shard");
}

static const Installation *
installation_of (GstElement *element)
{
  GType type = G_OBJECT_TYPE (element);

  while (g_type_get_qdata (type, installation_quark ()) == NULL)
    type = g_type_parent (type);
  return g_type_get_qdata (type, installation_quark ());
}

static void
leave (GstXcorrShard *shard)
{
  g_clear_pointer (&shard->group, gst_xcorr_group_leave);
  shard->rank = 0;
  shard->size = 1;
}

static gboolean
join (GstElement *element, GstXcorrShard *shard, gboolean is_always)
{
  GError *error = NULL;

  if (!is_always && shard->mode == SHARD_NONE) {
    leave (shard);
    return TRUE;
  }
  if (shard->group == NULL)
    shard->group = gst_xcorr_group_join (element, &error);
  if (shard->group == NULL) {
    gst_xcorr_post_error (element, error);
    return FALSE;
  }
  shard->rank = gst_xcorr_group_get_rank (shard->group);
  shard->size = gst_xcorr_group_get_size (shard->group);
  return TRUE;
}

/* Ranks meet on the way to READY, before any element can fail for a missing
 * file, so that the others hear of it. */
static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  const Installation *installed = installation_of (element);
  GstXcorrShard *shard = G_STRUCT_MEMBER_P (element, installed->offset);
  const gboolean is_starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;

  if ((is_starting || transition == GST_STATE_CHANGE_NULL_TO_READY) &&
      !join (element, shard, installed->is_always))
    return GST_STATE_CHANGE_FAILURE;
  if (is_starting && shard->size > 1 && !installed->is_always) {
    g_autoptr (XcorrJob) job = xcorr_job_find (element);

    xcorr_job_fix_settings (job);
  }

  const GstStateChangeReturn result =
      installed->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      transition == GST_STATE_CHANGE_READY_TO_NULL ||
      (result == GST_STATE_CHANGE_FAILURE &&
          GST_STATE_TRANSITION_CURRENT (transition) <= GST_STATE_READY))
    leave (shard);
  return result;
}

static void
install (GstElementClass *klass, gsize offset, gboolean is_always)
{
  const Installation installed = { offset, is_always, klass->change_state };

  g_type_set_qdata (G_TYPE_FROM_CLASS (klass), installation_quark (),
      g_memdup2 (&installed, sizeof installed));
  klass->change_state = change_state;
}

void
gst_xcorr_shard_install (gpointer klass, gsize offset)
{
  install (klass, offset, FALSE);
  GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (GstXcorrShard, mode), enum,
      "shard", "Shard", "Whether the ranks of an MPI job share the work",
      shard_mode_type (), SHARD_NONE);
}

void
gst_xcorr_shard_install_always (gpointer klass, gsize offset)
{
  install (klass, offset, TRUE);
}

GstXcorrPart
gst_xcorr_shard_take (const GstXcorrShard *shard, GstXcorrPartKind kind)
{
  return (GstXcorrPart){ .kind = shard->size > 1 ? kind : GST_XCORR_PART_NONE,
    .rank = shard->rank,
    .n_ranks = MAX (shard->size, 1) };
}

GstXcorrPart
gst_xcorr_shard_take_range (
    const GstXcorrShard *shard, const gchar *axis, guint64 total, guint64 step)
{
  GstXcorrPart part = gst_xcorr_shard_take (shard, GST_XCORR_PART_RANGE);
  const guint64 n_runs = total / step + (total % step > 0);
  const guint64 each = n_runs / part.n_ranks, n_longer = n_runs % part.n_ranks;
  const guint64 start = part.rank * each + MIN (part.rank, n_longer);
  const guint64 end = start + each + (part.rank < n_longer);

  g_strlcpy (part.axis, axis, sizeof part.axis);
  part.n_ranks = (guint) CLAMP (n_runs, 1, part.n_ranks);
  part.first = MIN (start * step, total);
  part.count = MIN (end * step, total) - part.first;
  part.total = total;
  return part;
}

guint64
gst_xcorr_shard_divide_first_axis (
    const GstXcorrShard *shard, GstXcorrStream *stream)
{
  GstXcorrAxis *axis = &stream->info.axes[0];
  const GstXcorrPart part =
      gst_xcorr_shard_take_range (shard, axis->name, axis->size, 1);

  /* Caps have no empty axis, and a rank without a share sends no buffer. */
  if (part.kind != GST_XCORR_PART_NONE)
    axis->size = MAX (part.count, 1);
  gst_xcorr_stream_set_part (stream, &part);
  return part.first;
}

static void
set_number (GstXcorrStream *stream, const gchar *name, guint64 number)
{
  g_autofree gchar *text = g_strdup_printf ("%" G_GUINT64_FORMAT, number);

  gst_xcorr_subject_set_text (stream, SUBJECT, name, text);
}

void
gst_xcorr_stream_set_part (GstXcorrStream *stream, const GstXcorrPart *part)
{
  gst_structure_remove_field (stream->metadata, SUBJECT);
  if (part == NULL || part->kind == GST_XCORR_PART_NONE)
    return;

  gst_xcorr_subject_set_text (stream, SUBJECT, "kind", kind_names[part->kind]);
  set_number (stream, "rank", part->rank);
  set_number (stream, "ranks", part->n_ranks);
  if (part->kind == GST_XCORR_PART_RANGE) {
    gst_xcorr_subject_set_text (stream, SUBJECT, "axis", part->axis);
    set_number (stream, "first", part->first);
    set_number (stream, "count", part->count);
    set_number (stream, "total", part->total);
    set_number (stream, "lacks-frequencies", part->lacks_frequencies != FALSE);
  }
}

static guint64
get_number (const GstXcorrStream *stream, const gchar *name)
{
  const gchar *text = gst_xcorr_subject_get_text (stream, SUBJECT, name);

  return text != NULL ? g_ascii_strtoull (text, NULL, 10) : 0;
}

GstXcorrPart
gst_xcorr_stream_get_part (const GstXcorrStream *stream)
{
  const gchar *kind = gst_xcorr_subject_get_text (stream, SUBJECT, "kind");
  const gchar *axis = gst_xcorr_subject_get_text (stream, SUBJECT, "axis");
  GstXcorrPart part = { .rank = (guint) get_number (stream, "rank"),
    .n_ranks = MAX ((guint) get_number (stream, "ranks"), 1),
    .first = get_number (stream, "first"),
    .count = get_number (stream, "count"),
    .total = get_number (stream, "total"),
    .lacks_frequencies = get_number (stream, "lacks-frequencies") != 0 };

  for (gsize i = 1; i < G_N_ELEMENTS (kind_names); i++)
    if (g_strcmp0 (kind, kind_names[i]) == 0)
      part.kind = (GstXcorrPartKind) i;
  g_strlcpy (part.axis, axis != NULL ? axis : "", sizeof part.axis);
  return part;
}

gboolean
xcorr_check_parts (GstXcorrStream *const *inputs, guint count, GError **error)
{
  const GstStructure *lead = gst_xcorr_subject_get (inputs[0], SUBJECT);

  if (gst_xcorr_stream_get_part (inputs[0]).lacks_frequencies &&
      gst_xcorr_info_has_field (&inputs[0]->info, GST_XCORR_FREQUENCY_HZ))
    return GST_XCORR_BAD_SETTINGS (error,
        "a caps filter has given every rank's first channel the same "
        "frequency-hz; with shard=auto, the file must tell the frequencies");
  for (guint i = 1; i < count; i++) {
    const GstXcorrPartKind kind = inputs[i] != NULL
        ? gst_xcorr_stream_get_part (inputs[i]).kind
        : GST_XCORR_PART_NONE;

    if (kind != GST_XCORR_PART_NONE && kind != GST_XCORR_PART_COPY &&
        (lead == NULL ||
            !gst_structure_is_equal (
                lead, gst_xcorr_subject_get (inputs[i], SUBJECT))))
      return GST_XCORR_BAD_SETTINGS (error,
          "input %u is one rank's part, but the first input is not the same "
          "part; set shard=auto for the first input alone, or for both",
          i + 1);
  }
  return TRUE;
}

/* The file is MAGIC, then for each record its identity and its data, each after
 * its length as 8 little-endian bytes, and then the MD5 digest of all that. */
#include "plugin/files/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gst/xcorr/properties.h"
#include "gst/xcorr/version.h"
#include "plugin/files/handover.h"
#include "plugin/files/staged-file.h"
#include "plugin/ranks/job.h"

#define FORMAT_NAME "gst-xcorr checkpoint "
#define MAGIC FORMAT_NAME "1\n"
#define DIGEST_BYTES 16
#define DEFAULT_INTERVAL_S 300
#define ADVICE "remove it to start afresh, or name another checkpoint"

struct GstXcorrCheckpoint {
  GstElement *element;
  gchar *path;
  gdouble interval_s;
  /* The start of every identity. The data is in the machine's own layout, and
   * another release may cut the work differently. */
  gchar *preamble;
  GPtrArray *fields; /* of GBytes, two to a record */
  gboolean has_news;
  gboolean is_used_up; /* every record has been asked for */
  gint64 save_time;
  XcorrHandover *removal;
};

void
gst_xcorr_checkpoint_install (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass,
      offset + offsetof (GstXcorrCheckpointSettings, location), string,
      "checkpoint", "Checkpoint",
      "A file in which to save the work so far, and from which to resume",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass,
      offset + offsetof (GstXcorrCheckpointSettings, interval_s), double,
      "checkpoint-interval-s", "Checkpoint interval",
      "The time between two saves", 0, G_MAXDOUBLE, DEFAULT_INTERVAL_S);
}

static gboolean
refuse (const GstXcorrCheckpoint *self, const gchar *fault, GError **error)
{
  return GST_XCORR_BAD_SETTINGS (
      error, "the checkpoint %s %s; " ADVICE, self->path, fault);
}

static gboolean
starts_with (GBytes *bytes, const gchar *text)
{
  return g_bytes_get_size (bytes) >= strlen (text) &&
      memcmp (g_bytes_get_data (bytes, NULL), text, strlen (text)) == 0;
}

static gboolean
take_fields (GstXcorrCheckpoint *self, GBytes *contents)
{
  const guint8 *bytes = g_bytes_get_data (contents, NULL);
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);
  guint8 digest[DIGEST_BYTES];
  gsize at = strlen (MAGIC);

  if (g_bytes_get_size (contents) < at + DIGEST_BYTES)
    return FALSE;

  const gsize end = g_bytes_get_size (contents) - DIGEST_BYTES;
  g_checksum_update (checksum, bytes, (gssize) end);
  g_checksum_get_digest (checksum, digest, &(gsize){ DIGEST_BYTES });
  if (memcmp (digest, bytes + end, DIGEST_BYTES) != 0)
    return FALSE;

  while (end - at >= sizeof (guint64)) {
    guint64 size;

    /* It need not be aligned. */
    memcpy (&size, bytes + at, sizeof size);
    size = GUINT64_FROM_LE (size);
    at += sizeof size;
    if (size > end - at)
      return FALSE;
    g_ptr_array_add (self->fields, g_bytes_new (bytes + at, size));
    at += size;
  }
  return at == end && self->fields->len % 2 == 0;
}

static gboolean
load (GstXcorrCheckpoint *self, GError **error)
{
  if (!g_file_test (self->path, G_FILE_TEST_EXISTS))
    return TRUE;
  if (!g_file_test (self->path, G_FILE_TEST_IS_REGULAR))
    return GST_XCORR_BAD_SETTINGS (
        error, "the checkpoint %s is not a regular file; name one", self->path);

  g_autoptr (GMappedFile) file = g_mapped_file_new (self->path, FALSE, error);
  if (file == NULL)
    return FALSE;

  g_autoptr (GBytes) contents = g_mapped_file_get_bytes (file);
  if (!starts_with (contents, FORMAT_NAME))
    return GST_XCORR_BAD_SETTINGS (error,
        "%s exists, but is no checkpoint; name another file", self->path);
  if (!starts_with (contents, MAGIC))
    return refuse (
        self, "is not of version 1, which this release reads", error);
  return take_fields (self, contents) || refuse (self, "is damaged", error);
}

gboolean
gst_xcorr_checkpoint_open (GstXcorrCheckpoint **checkpoint, GstElement *element,
    const GstXcorrCheckpointSettings *settings, GError **error)
{
  if (settings->location == NULL || settings->location[0] == '\0')
    return TRUE;

  g_autoptr (XcorrJob) job = xcorr_job_find (element);
  const guint rank = job != NULL ? xcorr_job_get_rank (job) : 0;
  const guint n_ranks = job != NULL ? xcorr_job_get_size (job) : 1;
  GstXcorrCheckpoint *self = g_new0 (GstXcorrCheckpoint, 1);

  self->element = element;
  self->path = rank > 0 ? g_strdup_printf ("%s.%u", settings->location, rank)
                        : g_strdup (settings->location);
  self->interval_s = settings->interval_s;
  self->preamble = g_strdup_printf (
      "release=%d.%d.%d\nbyte-order=%d\nelement=%s\nrank=%u of %u\n",
      GST_XCORR_VERSION_MAJOR, GST_XCORR_VERSION_MINOR, GST_XCORR_VERSION_MICRO,
      G_BYTE_ORDER, G_OBJECT_TYPE_NAME (element), rank, n_ranks);
  self->fields =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  self->save_time = g_get_monotonic_time ();
  self->removal = xcorr_handover_new (element);
  if (!xcorr_staged_file_prepare (element, self->path, error) ||
      !load (self, error)) {
    gst_xcorr_checkpoint_close (self);
    return FALSE;
  }
  *checkpoint = self;
  return TRUE;
}

void
gst_xcorr_checkpoint_close (GstXcorrCheckpoint *self)
{
  g_autoptr (GError) error = NULL;

  xcorr_handover_withdraw (self->removal);
  if (self->has_news && !xcorr_handover_has_published (self->removal) &&
      !gst_xcorr_checkpoint_save (self, &error))
    GST_ELEMENT_WARNING (
        self->element, RESOURCE, WRITE, ("%s", error->message), (NULL));
  xcorr_handover_free (self->removal);
  g_ptr_array_unref (self->fields);
  g_free (self->preamble);
  g_free (self->path);
  g_free (self);
}

GBytes *
gst_xcorr_checkpoint_peek (const GstXcorrCheckpoint *self, guint index)
{
  return index < self->fields->len / 2 ? self->fields->pdata[2 * index + 1]
                                       : NULL;
}

static gboolean
compare (const GstXcorrCheckpoint *self, const gchar *saved, const gchar *own,
    GError **error)
{
  gsize line = 0;

  if (g_str_equal (saved, own))
    return TRUE;
  for (gsize i = 0; saved[i] == own[i]; i++)
    line = own[i] == '\n' ? i + 1 : line;

  g_autofree gchar *fault = g_strdup_printf (
      "is of other data or settings: it has '%.*s' where this run has '%.*s'",
      (gint) strcspn (saved + line, "\n"), saved + line,
      (gint) strcspn (own + line, "\n"), own + line);
  return refuse (self, fault, error);
}

static void
remove_at_a_good_end (GstXcorrCheckpoint *self)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  g_autofree gchar *final_path = xcorr_follow_links (self->path);

  g_ptr_array_add (files, xcorr_staged_file_new_removal (final_path));
  xcorr_handover_give (self->removal, files);
  self->is_used_up = TRUE;
}

gboolean
gst_xcorr_checkpoint_get (GstXcorrCheckpoint *self, guint index,
    const gchar *identity, gsize size, GBytes **data, GError **error)
{
  /* A run that ends before it has caught up leaves the file for another. */
  if (!self->is_used_up && gst_xcorr_checkpoint_peek (self, index + 1) == NULL)
    remove_at_a_good_end (self);
  *data = gst_xcorr_checkpoint_peek (self, index);
  if (*data == NULL)
    return TRUE;

  GBytes *text = self->fields->pdata[2 * index];
  g_autofree gchar *saved = g_bytes_get_size (text) > 0
      ? g_strndup (g_bytes_get_data (text, NULL), g_bytes_get_size (text))
      : g_strdup ("");
  g_autofree gchar *own = g_strconcat (self->preamble, identity, NULL);
  return compare (self, saved, own, error) &&
      (g_bytes_get_size (*data) == size || refuse (self, "is damaged", error));
}

void
gst_xcorr_checkpoint_put (
    GstXcorrCheckpoint *self, guint index, const gchar *identity, GBytes *data)
{
  gchar *text = g_strconcat (self->preamble, identity, NULL);
  const guint first = 2 * index;

  if (first < self->fields->len)
    g_ptr_array_remove_range (self->fields, first, 2);
  g_ptr_array_insert (
      self->fields, (gint) first, g_bytes_new_take (text, strlen (text)));
  g_ptr_array_insert (self->fields, (gint) first + 1, data);
  self->has_news = TRUE;
}

gboolean
gst_xcorr_checkpoint_is_due (const GstXcorrCheckpoint *self)
{
  return (gdouble) (g_get_monotonic_time () - self->save_time) >=
      self->interval_s * G_TIME_SPAN_SECOND;
}

typedef struct {
  gint descriptor;
  gint code;    /* the first errno */
  guint64 room; /* a write past it would not fail but end the process */
  GChecksum *checksum;
} Output;

static void
append (Output *output, gconstpointer data, gsize size)
{
  if (output->code == 0 && size > output->room)
    output->code = EFBIG;
  output->room -= size;
  for (gsize done = 0; output->code == 0 && done < size;) {
    const gssize count =
        write (output->descriptor, (const guint8 *) data + done, size - done);

    if (count > 0)
      done += (gsize) count;
    else if (count == 0 || errno != EINTR)
      output->code = count == 0 ? ENOSPC : errno;
  }
}

static void
append_checked (Output *output, gconstpointer data, gsize size)
{
  g_checksum_update (output->checksum, data, (gssize) size);
  append (output, data, size);
}

/* Returns 0 or an errno. */
static gint
write_fields (const GPtrArray *fields, const gchar *path)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);
  struct rlimit limit = { .rlim_cur = RLIM_INFINITY };
  guint8 digest[DIGEST_BYTES];

  (void) getrlimit (RLIMIT_FSIZE, &limit);
  Output output = { open (path, O_WRONLY | O_CLOEXEC), 0, limit.rlim_cur,
    checksum };
  if (output.descriptor < 0)
    return errno;

  append_checked (&output, MAGIC, strlen (MAGIC));
  for (guint i = 0; i < fields->len; i++) {
    const gsize size = g_bytes_get_size (fields->pdata[i]);

    append_checked (
        &output, &(guint64){ GUINT64_TO_LE (size) }, sizeof (guint64));
    append_checked (&output, g_bytes_get_data (fields->pdata[i], NULL), size);
  }
  g_checksum_get_digest (checksum, digest, &(gsize){ DIGEST_BYTES });
  append (&output, digest, DIGEST_BYTES);
  return close (output.descriptor) == 0 || output.code != 0 ? output.code
                                                            : errno;
}

gboolean
gst_xcorr_checkpoint_save (GstXcorrCheckpoint *self, GError **error)
{
  g_autoptr (XcorrStagedFile) file =
      xcorr_staged_file_new (self->element, self->path, error);

  if (file == NULL)
    return FALSE;

  const gint code = write_fields (self->fields, file->path);
  if (code != 0) {
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
        "cannot write %s: %s", self->path, g_strerror (code));
    return FALSE;
  }
  if (!xcorr_staged_file_sync (file, error) ||
      !xcorr_staged_file_publish (file, error))
    return FALSE;

  self->has_news = FALSE;
  self->save_time = g_get_monotonic_time ();
  gst_element_post_message (self->element,
      gst_message_new_element (GST_OBJECT (self->element),
          gst_structure_new ("xcorr-checkpoint", "location", G_TYPE_STRING,
              self->path, NULL)));
  return TRUE;
}

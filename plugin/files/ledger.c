#include "plugin/files/ledger.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gst/xcorr/error.h"
#include "plugin/files/staged-file.h"
#include "plugin/pipeline.h"

#define PAGE_KEY "xcorr-ledger"
/* A recording that has grown must still begin as it did. */
#define HEAD_BYTES 4096

typedef struct {
  gchar *name; /* as the user gave it */
  gchar *path;
  struct stat status;
  guint head_hash; /* of a file that may grow */
} Input;

/* One element's files. The sets hold the results of identify(). */
typedef struct {
  GPtrArray *inputs;
  GHashTable *read;
  GHashTable *written;
  gboolean may_grow;
} Page;

static GPrivate current_element;
G_LOCK_DEFINE_STATIC (pages);

static void
input_free (gpointer data)
{
  Input *input = data;

  g_free (input->name);
  g_free (input->path);
  g_free (input);
}

static void
page_free (gpointer data)
{
  Page *page = data;

  g_ptr_array_unref (page->inputs);
  g_hash_table_unref (page->read);
  g_hash_table_unref (page->written);
  g_free (page);
}

/* Both with the lock held. */
static Page *
find_page (GstElement *element)
{
  return g_object_get_data (G_OBJECT (element), PAGE_KEY);
}

static Page *
open_page (GstElement *element)
{
  Page *page = find_page (element);

  if (page == NULL) {
    page = g_new0 (Page, 1);
    page->inputs = g_ptr_array_new_with_free_func (input_free);
    page->read = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
    page->written =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
    g_object_set_data_full (G_OBJECT (element), PAGE_KEY, page, page_free);
  }
  return page;
}

GstElement *
xcorr_ledger_work_for (GstElement *element)
{
  GstElement *before = g_private_get (&current_element);

  g_private_set (&current_element, element);
  return before;
}

GstStateChangeReturn
xcorr_ledger_set_state (GstElement *element, GstState state)
{
  const GstElementClass *plain = g_type_class_peek (GST_TYPE_ELEMENT);
  GstElement *before = xcorr_ledger_work_for (element);
  const GstStateChangeReturn result = plain->set_state (element, state);

  xcorr_ledger_work_for (before);
  GST_OBJECT_LOCK (element);
  const gboolean has_stopped = GST_STATE (element) <= GST_STATE_READY &&
      result != GST_STATE_CHANGE_ASYNC;
  GST_OBJECT_UNLOCK (element);
  if (has_stopped) {
    G_LOCK (pages);
    g_object_set_data (G_OBJECT (element), PAGE_KEY, NULL);
    G_UNLOCK (pages);
  }
  return result;
}

/* The same for all paths to one entry of a folder. Two hard links differ, as
 * replacing one leaves the other alone. NULL if nothing could be replaced. */
static gchar *
identify (const gchar *path)
{
  g_autofree gchar *final_path = xcorr_follow_links (path);
  g_autofree gchar *folder = g_path_get_dirname (final_path);
  g_autofree gchar *name = g_path_get_basename (final_path);
  struct stat status;

  if ((stat (path, &status) == 0 && !S_ISREG (status.st_mode)) ||
      stat (folder, &status) != 0)
    return NULL;
  return g_strdup_printf ("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT "/%s",
      (guint64) status.st_dev, (guint64) status.st_ino, name);
}

/* Returns: (transfer full): the name of an element of @element's pipeline that
 * reads @identity, or of another one that writes it; or NULL. */
static gchar *
find_user (GstElement *element, const gchar *identity, gboolean writes)
{
  g_autoptr (GPtrArray) all = xcorr_list_elements (element);
  GstElement *user = NULL;

  G_LOCK (pages);
  for (guint i = 0; identity != NULL && user == NULL && i < all->len; i++) {
    const Page *page = find_page (all->pdata[i]);

    if (page != NULL && !(writes && all->pdata[i] == element) &&
        g_hash_table_contains (writes ? page->written : page->read, identity))
      user = all->pdata[i];
  }
  G_UNLOCK (pages);
  return user != NULL ? gst_element_get_name (user) : NULL;
}

static gboolean
refuse_input (
    const gchar *path, const gchar *reader, const gchar *writer, GError **error)
{
  return GST_XCORR_BAD_SETTINGS (error,
      "%s is both an input of %s and an output of %s; write to another file",
      path, reader, writer);
}

gboolean
xcorr_ledger_check_unread (
    GstElement *element, const gchar *target, GError **error)
{
  g_autofree gchar *identity = identify (target);
  g_autofree gchar *reader = find_user (element, identity, FALSE);

  return reader == NULL ||
      refuse_input (target, reader, GST_ELEMENT_NAME (element), error);
}

gboolean
xcorr_ledger_claim_output (
    GstElement *element, const gchar *target, GError **error)
{
  g_autofree gchar *identity = identify (target);

  if (identity == NULL)
    return TRUE;
  G_LOCK (pages);
  g_hash_table_add (open_page (element)->written, g_strdup (identity));
  G_UNLOCK (pages);

  g_autofree gchar *rival = find_user (element, identity, TRUE);
  if (rival != NULL)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s is an output of both %s and %s; give each a file of its own",
        target, rival, GST_ELEMENT_NAME (element));
  return xcorr_ledger_check_unread (element, target, error);
}

static guint
hash_head (const Input *input)
{
  guint8 head[HEAD_BYTES];
  const gint descriptor = open (input->path, O_RDONLY | O_CLOEXEC);

  if (descriptor < 0)
    return 0;
  const gssize size =
      read (descriptor, head, (gsize) MIN (input->status.st_size, HEAD_BYTES));
  close (descriptor);

  g_autoptr (GBytes) bytes = g_bytes_new (head, (gsize) MAX (size, 0));
  return g_bytes_hash (bytes);
}

/* The scripts have the sinks write elsewhere, and so name the files that they
 * will replace afterwards in XCORR_REPLACES_1, XCORR_REPLACES_2 and so on. */
static gboolean
is_replaced_by_script (const gchar *identity)
{
  for (guint i = 1;; i++) {
    g_autofree gchar *variable = g_strdup_printf ("XCORR_REPLACES_%u", i);
    const gchar *target = g_getenv (variable);

    if (target == NULL)
      return FALSE;

    g_autofree gchar *other = identify (target);
    if (g_strcmp0 (other, identity) == 0)
      return TRUE;
  }
}

gboolean
gst_xcorr_ledger_note_input (const gchar *path, GError **error)
{
  GstElement *element = g_private_get (&current_element);
  struct stat status;

  /* A scratch file has no name that could be looked at again. */
  if (element == NULL || stat (path, &status) != 0 || status.st_nlink == 0)
    return TRUE;

  g_autofree gchar *identity = identify (path);
  g_autofree gchar *real_path = realpath (path, NULL);
  if (identity == NULL || real_path == NULL)
    return TRUE;

  G_LOCK (pages);
  Page *page = open_page (element);
  if (g_hash_table_add (page->read, g_strdup (identity))) {
    Input input = { g_strdup (path), g_steal_pointer (&real_path), status, 0 };

    input.head_hash = page->may_grow ? hash_head (&input) : 0;
    g_ptr_array_add (page->inputs, g_memdup2 (&input, sizeof input));
  }
  g_autofree gchar *writer = g_hash_table_contains (page->written, identity)
      ? g_strdup (GST_ELEMENT_NAME (element))
      : NULL;
  G_UNLOCK (pages);

  if (writer == NULL)
    writer = find_user (element, identity, TRUE);
  if (writer == NULL && is_replaced_by_script (identity))
    writer = g_strdup ("the script");
  return writer == NULL ||
      refuse_input (path, GST_ELEMENT_NAME (element), writer, error);
}

void
gst_xcorr_ledger_allow_growth (void)
{
  GstElement *element = g_private_get (&current_element);

  G_LOCK (pages);
  if (element != NULL)
    open_page (element)->may_grow = TRUE;
  G_UNLOCK (pages);
}

static gboolean
is_as_it_was (const struct stat *now, const struct stat *then)
{
  return now->st_size == then->st_size &&
      now->st_mtim.tv_sec == then->st_mtim.tv_sec &&
      now->st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

/* Sets @grown to the name of a recording that has grown since the last look. */
static gboolean
check_page (const Page *page, gchar **grown, GError **error)
{
  for (guint i = 0; i < page->inputs->len; i++) {
    Input *input = page->inputs->pdata[i];
    const struct stat *then = &input->status;
    struct stat now;

    if (stat (input->path, &now) != 0 || is_as_it_was (&now, then))
      continue;
    if (!page->may_grow || now.st_ino != then->st_ino ||
        now.st_size <= then->st_size || hash_head (input) != input->head_hash) {
      g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_IO,
          "%s changed during the run (it had %" G_GINT64_FORMAT
          " bytes and has %" G_GINT64_FORMAT "), so the result cannot be "
          "trusted; run again when nothing writes to it",
          input->name, (gint64) then->st_size, (gint64) now.st_size);
      return FALSE;
    }
    input->status = now;
    input->head_hash = hash_head (input);
    if (*grown == NULL)
      *grown = g_strdup (input->name);
  }
  return TRUE;
}

gboolean
xcorr_ledger_check_element (GstElement *element, GError **error)
{
  g_autofree gchar *grown = NULL;

  G_LOCK (pages);
  const Page *page = find_page (element);
  const gboolean is_sound = page == NULL || check_page (page, &grown, error);
  G_UNLOCK (pages);

  if (grown != NULL)
    GST_ELEMENT_WARNING (element, RESOURCE, READ,
        ("%s grew during the run, and what was added may not have been read",
            grown),
        (NULL));
  return is_sound;
}

gboolean
xcorr_ledger_check_pipeline (GstElement *element, GError **error)
{
  g_autoptr (GPtrArray) all = xcorr_list_elements (element);

  for (guint i = 0; i < all->len; i++)
    if (!xcorr_ledger_check_element (all->pdata[i], error))
      return FALSE;
  return TRUE;
}

GStrv
gst_xcorr_ledger_list_inputs (GstElement *element)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  G_LOCK (pages);
  const Page *page = find_page (element);
  for (guint i = 0; page != NULL && i < page->inputs->len; i++)
    g_strv_builder_add (paths, ((Input *) page->inputs->pdata[i])->path);
  G_UNLOCK (pages);
  return g_strv_builder_end (paths);
}

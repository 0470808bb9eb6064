#include "elements/survey/catalog-reader.h"

#include <math.h>
#include <omp.h>

#include "elements/formats/file-list.h"
#include "elements/survey/catalog-box.h"
#include "elements/survey/catalog-piece.h"
#include "plugin/error.h"

#define BATCHES_PER_THREAD 8
/* More columns than this, in no more rows, look like a table on its side. */
#define MAX_USUAL_COLUMNS 8

struct XcorrCatalogReader {
  XcorrCatalogSummary summary;
  const XcorrCatalogSettings *settings;
  GPtrArray *paths;
  guint next_path;
  guint64 allowance;
  gboolean holds_all;
  gboolean guesses_box;
  gboolean guesses_weight;
  /* From opening a file, and from finishing one. */
  gboolean has_early_warning, has_late_warning;
  gchar *first_vacancy;
  /* Of the first file that has columns. */
  const gchar *first_path;
  gdouble first_box_size; /* in the file's unit */

  /* The open file, or NULL, and how far it has been read. */
  XcorrCatalogPlan *plan;
  guint64 n_rows_passed;
  guint64 n_lines_passed;

  GQueue pieces;
  gsize n_sent; /* rows of the first piece */
};

static void G_GNUC_PRINTF (2, 3)
    warn (XcorrCatalogReader *self, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree gchar *earlier = self->summary.warning;
  self->summary.warning = earlier != NULL
      ? g_strconcat (earlier, ". Also, ", text, NULL)
      : g_steal_pointer (&text);
}

/* Once, since the files of a list tend to be alike. */
static void
pass_warning_on (XcorrCatalogReader *self, gboolean *is_done)
{
  g_autofree gchar *warning = g_steal_pointer (&self->plan->file->warning);

  if (warning != NULL && !*is_done)
    warn (self, "%s", warning);
  *is_done |= warning != NULL;
}

static void
add_other_parts (XcorrCatalogReader *self)
{
  const XcorrColumnFile *file = self->plan->file;

  xcorr_file_list_add_parts (self->paths, file->n_parts);
  if (self->paths->len < file->n_parts)
    warn (self,
        "%s belongs to a snapshot of %u files, but the "
        "location names %u; name the first part to read all",
        file->path, file->n_parts, self->paths->len);
}

static void
sum_up_first_file (XcorrCatalogReader *self, const XcorrCatalogPlan *plan)
{
  XcorrCatalogSummary *summary = &self->summary;
  const XcorrColumnFile *file = plan->file;
  const gdouble side = xcorr_catalog_box_find_side (plan);

  summary->roles = plan->roles;
  self->guesses_box = plan->guesses_box;
  self->guesses_weight = plan->guesses_weight;
  self->first_path = self->paths->pdata[self->next_path - 1];
  self->first_box_size = file->box_size;
  summary->box_size = isnan (side) ? file->box_size : side;
  summary->columns = xcorr_catalog_plan_describe (plan);
  if (isnan (side))
    warn (self,
        "columns computes the positions of %s, but its box keeps the side %g; "
        "if that is not their period, set box where the pairs are counted",
        file->path, file->box_size);
}

static gboolean
check_like_first_file (const XcorrCatalogReader *self,
    const XcorrCatalogPlan *plan, GError **error)
{
  const gchar *first = self->first_path;
  g_autofree gchar *columns = xcorr_catalog_plan_describe (plan);

  if (plan->roles != self->summary.roles)
    return GST_XCORR_BAD_FORMAT (error,
        "%s has %s, but %s has %s; set columns to roles that all files have",
        plan->file->path, columns, first, self->summary.columns);
  return plan->file->box_size == self->first_box_size ||
      GST_XCORR_BAD_FORMAT (error,
          "%s has a box of side %g, but %s one of %g; read one snapshot",
          plan->file->path, plan->file->box_size, first, self->first_box_size);
}

static gboolean
open_next_file (XcorrCatalogReader *self, GError **error)
{
  g_clear_pointer (&self->plan, xcorr_catalog_plan_free);
  self->n_rows_passed = self->n_lines_passed = 0;
  self->plan = xcorr_catalog_plan_new (
      self->paths->pdata[self->next_path++], self->settings, error);
  if (self->plan == NULL)
    return FALSE;
  if (self->plan->file->vacancy != NULL) {
    if (self->first_vacancy == NULL)
      self->first_vacancy = g_strdup (self->plan->file->vacancy);
    return TRUE;
  }
  if (self->summary.columns == NULL)
    sum_up_first_file (self, self->plan);
  pass_warning_on (self, &self->has_early_warning);
  return check_like_first_file (self, self->plan, error);
}

static gboolean
has_more (const XcorrCatalogReader *self)
{
  return self->allowance > 0 &&
      (self->next_path < self->paths->len || !self->plan->file->has_ended);
}

/* Gives the piece that @batch is to become, or NULL if the round is over. */
static XcorrCatalogPiece *
take_batch (
    XcorrCatalogReader *self, XcorrBatch *batch, GPtrArray *round, guint limit)
{
  XcorrColumnFile *file = self->plan->file;

  if (file->has_ended || round->len == limit)
    return NULL;

  XcorrCatalogPiece *piece = g_new0 (XcorrCatalogPiece, 1);
  g_ptr_array_add (round, piece);
  if (!file->methods->take (file, batch, &self->allowance, &piece->error))
    file->has_ended = TRUE;
  return file->has_ended ? NULL : piece;
}

/* In the file's order, so that the first fault is the one reported. */
static gboolean
accept_piece (
    XcorrCatalogReader *self, XcorrCatalogPiece *piece, GError **error)
{
  const XcorrColumnFile *file = self->plan->file;

  self->n_rows_passed += piece->n_rows_read;
  self->n_lines_passed += piece->n_lines_read;
  if (piece->error != NULL) {
    g_propagate_error (error, g_steal_pointer (&piece->error));
    return FALSE;
  }
  if (piece->fault != NULL) {
    g_autofree gchar *line = file->first_line == 0
        ? g_strdup ("")
        : g_strdup_printf (" (line %" G_GUINT64_FORMAT ")",
              file->first_line + self->n_lines_passed);

    return GST_XCORR_BAD_FORMAT (error, "%s, row %" G_GUINT64_FORMAT "%s: %s",
        file->path, self->n_rows_passed + 1, line, piece->fault);
  }
  if (self->holds_all) {
    self->summary.n_rows += piece->n_rows;
    self->summary.n_rows_read += piece->n_rows_read;
  }
  return TRUE;
}

static gboolean
finish_file (XcorrCatalogReader *self, GError **error)
{
  XcorrColumnFile *file = self->plan->file;

  if (!file->has_ended || self->allowance == 0 || file->methods->finish == NULL)
    return TRUE;
  if (!file->methods->finish (file, self->n_rows_passed, error))
    return FALSE;
  pass_warning_on (self, &self->has_late_warning);
  return TRUE;
}

/* Queues some more pieces. */
static gboolean
read_round (XcorrCatalogReader *self, GError **error)
{
  if (self->plan->file->has_ended && !open_next_file (self, error))
    return FALSE;

  /* A file's first batch may be its last, which is not worth threads. */
  const gboolean is_first = self->n_rows_passed == 0;
  const guint limit =
      is_first ? 2 : BATCHES_PER_THREAD * (guint) omp_get_max_threads ();
  g_autoptr (GPtrArray) round = g_ptr_array_new ();
  GMutex lock;
  gboolean is_good = TRUE;

  g_mutex_init (&lock);
#pragma omp parallel if (!is_first)
  {
    XcorrBatch batch = { .bytes = g_string_new (NULL) };

    for (;;) {
      g_mutex_lock (&lock);
      XcorrCatalogPiece *piece = take_batch (self, &batch, round, limit);
      g_mutex_unlock (&lock);
      if (piece == NULL)
        break;
      xcorr_catalog_piece_make (piece, self->plan, &batch);
    }
    xcorr_batch_clear (&batch);
  }
  g_mutex_clear (&lock);

  for (guint i = 0; i < round->len; i++) {
    XcorrCatalogPiece *piece = round->pdata[i];

    is_good = is_good && accept_piece (self, piece, error);
    if (is_good && piece->n_rows > 0)
      g_queue_push_tail (&self->pieces, piece);
    else
      xcorr_catalog_piece_free (piece);
  }
  return is_good && finish_file (self, error);
}

static gboolean
read_all (XcorrCatalogReader *self, GError **error)
{
  self->holds_all = TRUE;
  while (has_more (self))
    if (!read_round (self, error))
      return FALSE;
  self->summary.n_files = self->next_path;
  return TRUE;
}

static gboolean
count_from_headers (XcorrCatalogReader *self, GError **error)
{
  XcorrCatalogSummary *summary = &self->summary;

  summary->n_rows = self->plan->file->n_rows;
  while (
      summary->n_rows < self->allowance && self->next_path < self->paths->len) {
    if (!open_next_file (self, error))
      return FALSE;
    summary->n_rows += self->plan->file->n_rows;
  }
  summary->n_rows = summary->n_rows_read =
      MIN (summary->n_rows, self->allowance);
  summary->n_files = self->next_path;
  self->next_path = 0;
  return open_next_file (self, error);
}

static gboolean
headers_give_count (const XcorrCatalogReader *self)
{
  for (guint i = 0; i < self->paths->len; i++)
    if (!xcorr_column_file_is_quick (self->paths->pdata[i]))
      return FALSE;
  return self->settings->where == NULL || self->settings->where[0] == '\0';
}

static gboolean
check_not_empty (
    const XcorrCatalogReader *self, const gchar *location, GError **error)
{
  if (self->summary.columns == NULL)
    return GST_XCORR_BAD_FORMAT (error, "%s", self->first_vacancy);
  if (self->summary.n_rows_read == 0)
    return GST_XCORR_BAD_FORMAT (error, "%s has no rows", location);
  return self->summary.n_rows > 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "where=%s keeps none of the %" G_GUINT64_FORMAT " rows of %s",
          self->settings->where, self->summary.n_rows_read, location);
}

/* Survey files often have no header, and would give counts that mean nothing.
 */
static gboolean
review_guess (XcorrCatalogReader *self, GError **error)
{
  if (!self->guesses_box)
    return TRUE;
  while (g_queue_is_empty (&self->pieces) && has_more (self))
    if (!read_round (self, error))
      return FALSE;

  const XcorrCatalogPiece *first = g_queue_peek_head (&self->pieces);
  const gchar *path = self->first_path;
  if (first != NULL && xcorr_catalog_piece_starts_with_index (first))
    warn (self,
        "the columns of %s have no names and were taken for x y z, but the "
        "first looks like an index or an ID; set columns=-,x,y,z, or confirm "
        "with columns=x,y,z",
        path);
  else if (first != NULL && xcorr_catalog_piece_looks_like_sky (first))
    warn (self,
        "the columns of %s have no names and were taken for x y z, but look "
        "like angles and a redshift; set columns=ra,dec,redshift or "
        "columns=ra,dec,cz, or confirm with columns=x,y,z (each with ,w for a "
        "weight)",
        path);
  else if (first != NULL && self->guesses_weight &&
      xcorr_catalog_piece_looks_like_masses (first))
    warn (self,
        "the columns of %s have no names and were taken for x y z w, but the "
        "fourth is large for a weight; set columns=x,y,z, or confirm with "
        "columns=x,y,z,w",
        path);
  return TRUE;
}

/* As numpy.savetxt (path, [x, y, z]) writes it. */
static void
review_shape (XcorrCatalogReader *self)
{
  const XcorrColumnFile *file = self->plan->file;
  const guint64 n_rows = self->summary.n_rows_read;

  if (!file->has_names && self->settings->max_rows == 0 && n_rows > 1 &&
      n_rows <= MAX_USUAL_COLUMNS && file->columns->len > MAX_USUAL_COLUMNS)
    warn (self,
        "%s has only %" G_GUINT64_FORMAT
        " rows, but %u columns; if each column is a point, "
        "save it transposed",
        file->path, n_rows, file->columns->len);
}

XcorrCatalogReader *
xcorr_catalog_reader_new (
    const gchar *location, const XcorrCatalogSettings *settings, GError **error)
{
  g_autoptr (XcorrCatalogReader) self = g_new0 (XcorrCatalogReader, 1);

  self->settings = settings;
  self->allowance =
      settings->max_rows > 0 ? settings->max_rows : XCORR_ANY_ROWS;
  self->paths = xcorr_file_list_expand (location, error);

  if (self->paths == NULL || !open_next_file (self, error))
    return NULL;
  add_other_parts (self);

  const gboolean is_ready =
      (headers_give_count (self) ? count_from_headers (self, error)
                                 : read_all (self, error)) &&
      check_not_empty (self, location, error) && review_guess (self, error);
  if (!is_ready)
    return NULL;
  review_shape (self);
  return g_steal_pointer (&self);
}

void
xcorr_catalog_reader_free (XcorrCatalogReader *reader)
{
  g_queue_clear_full (
      &reader->pieces, (GDestroyNotify) xcorr_catalog_piece_free);
  g_clear_pointer (&reader->plan, xcorr_catalog_plan_free);
  g_clear_pointer (&reader->paths, g_ptr_array_unref);
  g_free (reader->first_vacancy);
  g_free (reader->summary.columns);
  g_free (reader->summary.warning);
  g_free (reader);
}

const XcorrCatalogSummary *
xcorr_catalog_reader_get_summary (const XcorrCatalogReader *reader)
{
  return &reader->summary;
}

/* Moves queued rows into the slab from its row @start on, and counts them. */
static gsize
move_rows (XcorrCatalogReader *self, GstXcorrSlab *slab, gsize start)
{
  const gsize end = slab->end - slab->start;
  g_autoptr (GArray) moves =
      g_array_new (FALSE, FALSE, sizeof (XcorrPieceMove));
  gsize row = start;

  while (row < end && !g_queue_is_empty (&self->pieces)) {
    XcorrCatalogPiece *piece = g_queue_peek_head (&self->pieces);
    const XcorrPieceMove move = { piece, self->n_sent, row,
      MIN (piece->n_rows - self->n_sent, end - row) };

    g_array_append_val (moves, move);
    row += move.count;
    self->n_sent = (self->n_sent + move.count) % piece->n_rows;
    if (self->n_sent == 0)
      g_queue_pop_head (&self->pieces);
  }

#pragma omp parallel for schedule(dynamic) if (moves->len > 2)
  for (guint i = 0; i < moves->len; i++)
    xcorr_catalog_piece_move (
        &g_array_index (moves, XcorrPieceMove, i), slab, self->holds_all);
  return row - start;
}

gboolean
xcorr_catalog_reader_fill (
    XcorrCatalogReader *reader, GstXcorrSlab *slab, GError **error)
{
  for (gsize row = move_rows (reader, slab, 0); row < slab->end - slab->start;
       row += move_rows (reader, slab, row)) {
    if (!has_more (reader))
      return GST_XCORR_BAD_FORMAT (error,
          "%s, or a file before it, has lost rows since it was opened",
          reader->plan->file->path);
    if (!read_round (reader, error))
      return FALSE;
  }
  return TRUE;
}

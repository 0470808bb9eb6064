#include "elements/radio/vis-index.h"

#include <erfa.h>
#include <erfam.h>
#include <math.h>

#include "plugin/error.h"

#define BLOCK_ROWS 8192
#define UNIX_EPOCH_MJD 40587
/* The years 1900 and 2200. */
#define EARLIEST_JD 2415020.5
#define LATEST_JD 2524593.5
#define MAX_DURATION_S 1e9

static void
add_to_runs (GArray *runs, guint64 row)
{
  XcorrRowRun *last =
      runs->len > 0 ? &g_array_index (runs, XcorrRowRun, runs->len - 1) : NULL;

  if (last != NULL && last->count == 1)
    last->step = row - last->first;
  if (last != NULL && row == last->first + last->count * last->step)
    last->count++;
  else
    g_array_append_vals (runs, &(XcorrRowRun){ row, 1, 1 }, 1);
}

static gint
compare_dates (gconstpointer a, gconstpointer b, gpointer unused)
{
  const gdouble first = *(const gdouble *) a, second = *(const gdouble *) b;

  return (first > second) - (first < second);
}

static void
free_time (gpointer time)
{
  g_array_unref (((XcorrVisTime *) time)->runs);
  g_free (time);
}

/* Goes by the calendar, since a day with a leap second is stretched. */
static XcorrVisTime *
find_time (XcorrVisIndex *self, gdouble julian_date)
{
  XcorrVisTime *time = g_tree_lookup (self->all_times, &julian_date);
  gint year, month, day, clock[4];
  gdouble zero, mjd;

  if (time != NULL)
    return time;
  eraD2dtf ("UTC", 9, julian_date, 0, &year, &month, &day, clock);
  eraCal2jd (year, month, day, &zero, &mjd);
  time = g_new (XcorrVisTime, 1);
  *time = (XcorrVisTime){ .julian_date = julian_date,
    .unix_s = (gint64) ((mjd - UNIX_EPOCH_MJD) * ERFA_DAYSEC) +
        3600 * clock[0] + 60 * clock[1] + clock[2],
    .fraction_s = 1e-9 * clock[3],
    .runs = g_array_new (FALSE, FALSE, sizeof (XcorrRowRun)) };
  g_tree_insert (self->all_times, &time->julian_date, time);
  return time;
}

/* Turns the row's antenna numbers into indices. */
static gboolean
find_antennas (
    const XcorrVisIndex *self, guint64 number, XcorrVisRow *row, GError **error)
{
  for (gsize i = 0; i < 2; i++) {
    const gint found = GPOINTER_TO_INT (g_hash_table_lookup (
        self->antennas, GINT_TO_POINTER (row->antennas[i])));

    if (found == 0)
      return GST_XCORR_BAD_FORMAT (error,
          "row %" G_GUINT64_FORMAT " of %s has antenna number %d, which is not "
          "among the file's antennas",
          number, self->file->disk->name, row->antennas[i]);
    row->antennas[i] = found - 1;
  }
  return TRUE;
}

static gboolean
is_selected (const XcorrVisIndex *self, const XcorrVisRow *row)
{
  return self->is_selected[row->antennas[0]] &&
      self->is_selected[row->antennas[1]];
}

static gboolean
has_duration (const XcorrVisRow *row)
{
  return row->duration_s > 0 && row->duration_s < MAX_DURATION_S;
}

static gboolean
refuse_source (const XcorrVisIndex *self, gint32 id, GError **error)
{
  g_autofree gchar *list = xcorr_list_sources (self->file);

  if (self->source == NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "%s has rows of the phase centre %d, which is not among its own: %s",
        self->file->disk->name, id, list);
  return GST_XCORR_BAD_FORMAT (error,
      "%s has several phase centres, but a stream has one; set source to one "
      "of: %s",
      self->file->disk->name, list);
}

/* Without a choice, every row must have the source of the first. */
static gboolean
check_source (XcorrVisIndex *self, gint32 id, GError **error)
{
  const GArray *sources = self->file->sources;

  for (guint i = 0; self->source == NULL && i < sources->len; i++)
    if (sources->len == 1 ||
        g_array_index (sources, XcorrVisSource, i).id == id)
      self->source = &g_array_index (sources, XcorrVisSource, i);
  return sources->len == 1 || (self->source && self->source->id == id) ||
      refuse_source (self, id, error);
}

static gboolean
add_row (XcorrVisIndex *self, guint64 number, XcorrVisRow *row, GError **error)
{
  if (!(row->julian_date >= EARLIEST_JD && row->julian_date < LATEST_JD))
    return GST_XCORR_BAD_FORMAT (error,
        "row %" G_GUINT64_FORMAT " of %s has the Julian date %.10g, but it "
        "must be in the years 1900 to 2199",
        number, self->file->disk->name, row->julian_date);
  if (!find_antennas (self, number, row, error))
    return FALSE;

  XcorrVisTime *time = find_time (self, row->julian_date);
  add_to_runs (time->runs, number);
  if (!is_selected (self, row))
    return TRUE;
  time->n_rows++;
  if (has_duration (row))
    time->duration_s = MAX (time->duration_s, row->duration_s);
  else
    self->guessed_duration_s = 1;
  return TRUE;
}

static gboolean
scan (XcorrVisIndex *self, GError **error)
{
  XcorrVisFile *file = self->file;
  const gboolean is_chosen = self->source != NULL && file->sources->len > 1;

  for (guint64 first = 0; first < file->n_rows; first += BLOCK_ROWS) {
    const XcorrRowRun run = { first, 1,
      MIN (BLOCK_ROWS, file->n_rows - first) };

    if (!file->read_rows (file, run, self->block, error))
      return FALSE;
    for (gsize i = 0; i < run.count; i++) {
      XcorrVisRow *row = &self->block[i];

      if (is_chosen && row->source_id != self->source->id)
        continue;
      if (!check_source (self, row->source_id, error) ||
          !add_row (self, first + i, row, error))
        return FALSE;
    }
  }
  return g_tree_nnodes (self->all_times) > 0 ||
      GST_XCORR_BAD_FORMAT (
          error, "%s has no rows of that source", file->disk->name);
}

/* The least step between times, or else a second. */
static gdouble
guess_duration (const XcorrVisIndex *self)
{
  const XcorrVisTime *previous = NULL;
  gdouble least = INFINITY;

  for (GTreeNode *node = g_tree_node_first (self->all_times); node != NULL;
       node = g_tree_node_next (node)) {
    const XcorrVisTime *time = g_tree_node_value (node);

    if (previous != NULL)
      least = MIN (
          least, (time->julian_date - previous->julian_date) * ERFA_DAYSEC);
    previous = time;
  }
  return isfinite (least) ? least : 1;
}

static gboolean
select_times (XcorrVisIndex *self, const gchar *text, GError **error)
{
  g_autofree guint8 *marks = xcorr_select_indices (
      "times", text, g_tree_nnodes (self->all_times), error);
  gsize i = 0;

  if (marks == NULL)
    return FALSE;
  if (self->guessed_duration_s > 0)
    self->guessed_duration_s = guess_duration (self);
  for (GTreeNode *node = g_tree_node_first (self->all_times); node != NULL;
       node = g_tree_node_next (node)) {
    XcorrVisTime *time = g_tree_node_value (node);

    if (!marks[i++] || time->n_rows == 0)
      continue;
    if (time->duration_s == 0)
      time->duration_s = self->guessed_duration_s;
    self->most_rows = MAX (self->most_rows, time->n_rows);
    g_ptr_array_add (self->times, time);
  }
  return self->times->len > 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "%s has no row of the selected times whose antennas are both "
          "selected",
          self->file->disk->name);
}

static gboolean
read_page (gpointer file, XcorrRowRun run, gpointer page, GError **error)
{
  return ((XcorrVisFile *) file)->read_rows (file, run, page, error);
}

static void
plan_pages (XcorrVisIndex *self)
{
  XcorrVisPagesSetup setup = { .n_rows = self->file->n_rows,
    .row_bytes = sizeof (XcorrVisRow),
    .read = read_page,
    .owner = self->file };
  gsize n_adjacent = 0;
  guint64 last = 0;

  for (guint i = 0; i < self->times->len; i++) {
    const GArray *runs = ((XcorrVisTime *) self->times->pdata[i])->runs;
    const guint64 first = g_array_index (runs, XcorrRowRun, 0).first;
    gsize count = 0;

    for (guint k = 0; k < runs->len; k++)
      count += g_array_index (runs, XcorrRowRun, k).count;
    setup.rows_per_time = MAX (setup.rows_per_time, count);
    n_adjacent += first == last + 1 || first + 1 == last;
    last = first;
  }
  if (2 * n_adjacent > self->times->len)
    self->n_adjacent_times = setup.n_times = self->times->len;
  self->pages = xcorr_vis_pages_new (&setup);
}

/* A file that is sorted by time needs caches for only one. */
static gboolean
narrow_file (XcorrVisIndex *self, GError **error)
{
  guint64 n_rows = 0;

  for (guint i = 0; i < self->times->len; i++) {
    const GArray *runs = ((XcorrVisTime *) self->times->pdata[i])->runs;
    const XcorrRowRun *run = &g_array_index (runs, XcorrRowRun, 0);

    if (runs->len > 1 || (run->count > 1 && run->step > 1))
      return TRUE;
    n_rows = MAX (n_rows, run->count);
  }
  return self->file->narrow == NULL ||
      self->file->narrow (self->file, n_rows, error);
}

XcorrVisIndex *
xcorr_vis_index_new (
    XcorrVisFile *file, const XcorrVisSelection *selection, GError **error)
{
  g_autoptr (XcorrVisIndex) self = g_new0 (XcorrVisIndex, 1);

  self->file = file;
  self->times = g_ptr_array_new ();
  self->all_times = g_tree_new_full (compare_dates, NULL, NULL, free_time);
  self->antennas = g_hash_table_new (NULL, NULL);
  self->block = g_new (XcorrVisRow, BLOCK_ROWS);
  for (guint i = 0; i < file->antennas->len; i++)
    g_hash_table_insert (self->antennas,
        GINT_TO_POINTER (
            g_array_index (file->antennas, XcorrVisAntenna, i).number),
        GUINT_TO_POINTER (i + 1));

  if (selection->source != NULL && selection->source[0] != '\0') {
    self->source = xcorr_select_source (selection->source, file, error);
    if (self->source == NULL)
      return NULL;
  }
  self->is_selected = xcorr_select_antennas (selection, file, error);
  if (self->is_selected == NULL || !scan (self, error) ||
      !select_times (self, selection->times, error) ||
      !narrow_file (self, error))
    return NULL;
  plan_pages (self);
  return g_steal_pointer (&self);
}

void
xcorr_vis_index_free (XcorrVisIndex *self)
{
  g_ptr_array_unref (self->times);
  g_tree_unref (self->all_times);
  g_hash_table_unref (self->antennas);
  g_free (self->is_selected);
  g_free (self->block);
  xcorr_vis_pages_free (self->pages);
  g_free (self);
}

typedef struct {
  XcorrVisRow *rows;
  gsize room;
  gsize count; /* may pass the room */
  GArray *runs;
} Loaded;

static gboolean
fill_block (XcorrVisIndex *self, XcorrRowRun run, GError **error)
{
  if (self->pages == NULL)
    return self->file->read_rows (self->file, run, self->block, error);
  for (gsize i = 0; i < run.count; i++) {
    const guint64 number = run.first + i * run.step;
    XcorrRowRun held;
    const XcorrVisRow *page =
        xcorr_vis_pages_find (self->pages, number, &held, error);

    if (page == NULL)
      return FALSE;
    self->block[i] = page[number - held.first];
  }
  return TRUE;
}

static gboolean
load_block (
    XcorrVisIndex *self, XcorrRowRun run, Loaded *loaded, GError **error)
{
  if (!fill_block (self, run, error))
    return FALSE;
  for (gsize i = 0; i < run.count; i++) {
    const guint64 number = run.first + i * run.step;
    XcorrVisRow *row = &self->block[i];

    if (!find_antennas (self, number, row, error))
      return FALSE;
    if (!is_selected (self, row) || loaded->count++ >= loaded->room)
      continue;
    if (!has_duration (row))
      row->duration_s = self->guessed_duration_s;
    loaded->rows[loaded->count - 1] = *row;
    add_to_runs (loaded->runs, number);
  }
  return TRUE;
}

gboolean
xcorr_vis_index_load (XcorrVisIndex *self, const XcorrVisTime *time,
    XcorrVisRow *rows, GArray *runs, GError **error)
{
  Loaded loaded = { rows, time->n_rows, 0, runs };

  g_array_set_size (runs, 0);
  xcorr_vis_pages_turn (self->pages);
  for (guint i = 0; i < time->runs->len; i++) {
    const XcorrRowRun run = g_array_index (time->runs, XcorrRowRun, i);

    for (guint64 done = 0; done < run.count; done += BLOCK_ROWS)
      if (!load_block (self,
              (XcorrRowRun){ run.first + done * run.step, run.step,
                  MIN (BLOCK_ROWS, run.count - done) },
              &loaded, error))
        return FALSE;
  }
  return loaded.count == time->n_rows ||
      GST_XCORR_BAD_FORMAT (
          error, "%s changed while it was read", self->file->disk->name);
}

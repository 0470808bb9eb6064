#include "elements/imaging/solutions-loader.h"

#include "plugin/error.h"

#define ABSENT G_MAXUINT32
#define SAME_BAND_HZ 1.0

struct XcorrSolutionsLoader {
  XcorrSolutionsReader *reader;
  const XcorrSolutionsLayout *in_file, *wanted;
  const XcorrSharedSolutions *shared;
  guint32 *tiles;   /* the file's index of each of ours */
  guint32 *sources; /* our index of each of the file's */
  XcorrSolutions read, arranged;
};

/* Returns: (transfer full): where each of @names is in @within, or ABSENT. A
 * name that is repeated takes its places in turn. */
static guint32 *
find_names (GStrv names, gsize count, GStrv within, gsize n_within)
{
  g_autoptr (GHashTable) firsts = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree gsize *nexts = g_new (gsize, n_within + 1);
  guint32 *indices = g_new (guint32, count + 1);

  /* Both count from 1, so that 0 is none. */
  for (gsize i = n_within; i > 0; i--) {
    nexts[i] = GPOINTER_TO_SIZE (g_hash_table_lookup (firsts, within[i - 1]));
    g_hash_table_insert (firsts, within[i - 1], GSIZE_TO_POINTER (i));
  }
  for (gsize i = 0; i < count; i++) {
    const gsize at = GPOINTER_TO_SIZE (g_hash_table_lookup (firsts, names[i]));

    indices[i] = at > 0 ? (guint32) (at - 1) : ABSENT;
    if (at > 0)
      g_hash_table_insert (firsts, names[i], GSIZE_TO_POINTER (nexts[at]));
  }
  return indices;
}

static gboolean
check_bands (const gchar *path, const gchar *property, const gdouble *in_file,
    gsize n_in_file, const gdouble *wanted, gsize n_wanted, GError **error)
{
  if (n_in_file != n_wanted)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has %zu bands where the stream has %zu; the channels and %s must "
        "be those that it was solved with",
        path, n_in_file, n_wanted, property);
  for (gsize i = 0; i < n_wanted; i++)
    if (!(fabs (in_file[i] - wanted[i]) <= SAME_BAND_HZ))
      return GST_XCORR_BAD_SETTINGS (error,
          "%s has a band at %.0f Hz where the stream has %.0f Hz; the channels "
          "and %s must be those that it was solved with",
          path, in_file[i], wanted[i], property);
  return TRUE;
}

static gboolean
has_jones (const XcorrSolutionsLoader *self)
{
  return self->in_file->n_jones_sources > 0 &&
      self->wanted->n_jones_sources > 0;
}

static gboolean
check (const XcorrSolutionsLoader *self, const gchar *path, GError **error)
{
  const XcorrSolutionsLayout *in_file = self->in_file,
                             *wanted = &self->shared->layout;
  const gboolean has_gains = wanted->n_gain_bands > 0;
  gsize n_shared = 0;

  if (has_gains && in_file->n_gain_bands == 0)
    return GST_XCORR_BAD_SETTINGS (
        error, "gains is true, but %s was solved without gains", path);
  for (gsize i = 0; i < in_file->n_sources; i++)
    n_shared += self->sources[i] != ABSENT;
  if (!has_gains && (n_shared == 0 || in_file->n_peeled == 0))
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has no solutions for any source of the list%s", path,
        in_file->n_gain_bands > 0 ? "; gains=true applies its gains" : "");
  for (gsize i = 0; i < wanted->n_tiles; i++)
    if (self->tiles[i] == ABSENT && (has_gains || has_jones (self)))
      return GST_XCORR_BAD_SETTINGS (error,
          "%s has no solutions for the stream's tile '%s'", path,
          wanted->tile_names[i]);
  return (!has_jones (self) ||
             check_bands (path, "band-channels", in_file->band_hz,
                 in_file->n_bands, wanted->band_hz, wanted->n_bands, error)) &&
      (!has_gains ||
          check_bands (path, "gain-channels", in_file->gain_band_hz,
              in_file->n_gain_bands, wanted->gain_band_hz, wanted->n_gain_bands,
              error));
}

XcorrSolutionsLoader *
xcorr_solutions_loader_new (const gchar *path,
    const XcorrSolutionsLayout *layout, const XcorrSharedSolutions *shared,
    GError **error)
{
  XcorrSolutionsReader *reader = xcorr_solutions_reader_new (path, error);

  if (reader == NULL)
    return NULL;

  XcorrSolutionsLoader *self = g_new0 (XcorrSolutionsLoader, 1);
  const XcorrSolutionsLayout *in_file =
      xcorr_solutions_reader_get_layout (reader);
  self->reader = reader;
  self->in_file = in_file;
  self->wanted = layout;
  self->shared = shared;
  self->tiles = find_names (layout->tile_names, layout->n_tiles,
      in_file->tile_names, in_file->n_tiles);
  self->sources = find_names (in_file->source_names, in_file->n_sources,
      layout->source_names, layout->n_sources);
  if (!check (self, path, error)) {
    xcorr_solutions_loader_free (self);
    return NULL;
  }
  xcorr_solutions_init (&self->read, in_file);
  xcorr_solutions_init (&self->arranged, layout);
  return self;
}

gboolean
xcorr_solutions_loader_has_gains (const XcorrSolutionsLoader *self)
{
  return self->in_file->n_gain_bands > 0;
}

/* Of the tiles' matrices in several bands. */
static gsize
index_in_file (const XcorrSolutionsLoader *self, gsize first_band, gsize index)
{
  return (first_band + index / self->wanted->n_tiles) * self->in_file->n_tiles +
      self->tiles[index % self->wanted->n_tiles];
}

static void
arrange_jones (XcorrSolutionsLoader *self, guint32 *owners)
{
  const XcorrSolutionsLayout *in_file = self->in_file, *wanted = self->wanted;
  const gsize count = wanted->n_bands * wanted->n_tiles;
  gsize n_owners = 0;

  for (gsize rank = 0;
       rank < in_file->n_jones_sources && n_owners < wanted->n_jones_sources;
       rank++) {
    const guint32 source = self->sources[self->read.fits[rank].source];
    const XcJones *from =
        self->read.jones + rank * in_file->n_bands * in_file->n_tiles;

    if (source == ABSENT)
      continue;
    for (gsize i = 0; i < count; i++)
      self->arranged.jones[n_owners * count + i] =
          from[index_in_file (self, self->shared->before.n_bands, i)];
    owners[n_owners++] = source;
  }
  while (n_owners < wanted->n_jones_sources)
    owners[n_owners++] = ABSENT;
}

gboolean
xcorr_solutions_loader_load (XcorrSolutionsLoader *self, gdouble time,
    XcContext *context, XcCalibrator *calibrator, GError **error)
{
  const XcorrSolutionsLayout *wanted = self->wanted;
  const XcorrSolutions *arranged = &self->arranged;
  g_autofree XcSourceFit *fits = g_new (XcSourceFit, wanted->n_sources + 1);
  g_autofree guint32 *owners = g_new (guint32, wanted->n_jones_sources + 1);

  if (!xcorr_solutions_reader_read (self->reader,
          xcorr_solutions_reader_find (self->reader, time), &self->read, error))
    return FALSE;

  for (gsize i = 0; i < wanted->n_sources; i++)
    fits[i] = xc_source_fit_start (i);
  for (gsize rank = 0; rank < self->in_file->n_peeled; rank++) {
    XcSourceFit fit = self->read.fits[rank];

    fit.source = self->sources[fit.source];
    if (fit.source != ABSENT)
      fits[fit.source] = fit;
  }
  arrange_jones (self, owners);
  for (gsize i = 0; i < wanted->n_gain_bands * wanted->n_tiles; i++) {
    const gsize at = index_in_file (self, self->shared->before.n_gain_bands, i);

    arranged->gains[i] = self->read.gains[at];
    arranged->gain_states[i] = self->read.gain_states[at];
  }
  return xc_calibrator_set (context, calibrator, fits, owners,
      &(XcCalibratorSolutions){ .jones = arranged->jones,
          .gains = arranged->gains,
          .gain_states = arranged->gain_states });
}

void
xcorr_solutions_loader_free (XcorrSolutionsLoader *self)
{
  xcorr_solutions_clear (&self->read);
  xcorr_solutions_clear (&self->arranged);
  xcorr_solutions_reader_free (self->reader);
  g_free (self->tiles);
  g_free (self->sources);
  g_free (self);
}

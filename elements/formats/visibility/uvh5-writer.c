#include "elements/formats/visibility/uvh5-writer.h"

#include <math.h>
#include <string.h>

#include "elements/formats/hdf5/hdf5-writer.h"
#include "elements/formats/visibility/uvh5-header.h"

#define SCALAR ((XcorrHdf5Shape){ 0 })
#define VECTOR(size) ((XcorrHdf5Shape){ 1, { (size) } })
#define CATALOG "Header/phase_center_catalog/0/"
#define ROWS_PER_CHUNK 1024
/* In values. The largest chunk of visdata fits HDF5's cache of 1 MiB. */
#define SMALLEST_CHUNK 4096
#define LARGEST_CHUNK 131072

#define COLUMN(name, type, member, width) \
  { \
    "Header/" name, XCORR_HDF5_##type, width, offsetof (XcorrUvh5Row, member), \
        G_SIZEOF_MEMBER (XcorrUvh5Row, member) \
  }

static const struct {
  const gchar *name;
  XcorrHdf5Type type;
  guint width;
  gsize offset;
  gsize size;
} columns[] = {
  COLUMN ("ant_1_array", I32, antennas[0], 1),
  COLUMN ("ant_2_array", I32, antennas[1], 1),
  COLUMN ("time_array", F64, julian_date, 1),
  COLUMN ("integration_time", F64, duration_s, 1),
  COLUMN ("uvw_array", F64, uvw, 3),
  COLUMN ("phase_center_app_ra", F64, apparent_ra, 1),
  COLUMN ("phase_center_app_dec", F64, apparent_dec, 1),
  COLUMN ("phase_center_frame_pa", F64, frame_angle, 1),
};

/* The file's tables are the columns, and then these. */
enum {
  CENTRE_IDS = G_N_ELEMENTS (columns),
  DATA,
  WEIGHTS,
  FLAGS,
  N_TABLES
};

static const gchar *const counter_names[] = { "Header/Nblts", "Header/Ntimes",
  "Header/Nbls", "Header/Nants_data" };

struct XcorrUvh5Writer {
  XcorrHdf5Writer *file;
  guint tables[N_TABLES];
  guint counters[G_N_ELEMENTS (counter_names)];
  gsize n_products;
  guint64 n_rows;
  /* The header counts the distinct ones. */
  GHashTable *antennas;
  GHashTable *baselines;
  GArray *times; /* sorted */
};

static void
put_count (XcorrHdf5Writer *file, const gchar *name, guint64 count)
{
  xcorr_hdf5_put (file, name, XCORR_HDF5_I64, SCALAR, &count);
}

static void
put_number (XcorrHdf5Writer *file, const gchar *name, gdouble number)
{
  xcorr_hdf5_put (file, name, XCORR_HDF5_F64, SCALAR, &number);
}

static void
put_text (XcorrHdf5Writer *file, const gchar *name, const gchar *text)
{
  xcorr_hdf5_put_texts (file, name, SCALAR, &text);
}

static void
put_antennas (XcorrHdf5Writer *file, const XcorrUvh5Header *header)
{
  const gsize count = header->n_antennas;
  g_autofree const gchar **names = g_new (const gchar *, count);
  g_autofree gint32 *numbers = g_new (gint32, count);
  g_autofree gdouble *positions = g_new (gdouble, 3 * count);
  g_autofree gdouble *diameters = g_new (gdouble, count);
  gboolean has_diameters = TRUE;

  for (gsize i = 0; i < count; i++) {
    const XcorrUvh5Antenna *antenna = &header->antennas[i];

    names[i] = antenna->name;
    numbers[i] = antenna->number;
    memcpy (&positions[3 * i], antenna->position, 3 * sizeof *positions);
    diameters[i] = antenna->diameter_m;
    has_diameters = has_diameters && diameters[i] > 0;
  }
  put_count (file, "Header/Nants_telescope", count);
  xcorr_hdf5_put_texts (file, "Header/antenna_names", VECTOR (count), names);
  xcorr_hdf5_put (
      file, "Header/antenna_numbers", XCORR_HDF5_I32, VECTOR (count), numbers);
  xcorr_hdf5_put (file, "Header/antenna_positions", XCORR_HDF5_F64,
      (XcorrHdf5Shape){ 2, { count, 3 } }, positions);
  if (has_diameters)
    xcorr_hdf5_put (file, "Header/antenna_diameters", XCORR_HDF5_F64,
        VECTOR (count), diameters);
}

static void
put_telescope (XcorrHdf5Writer *file, const XcorrUvh5Header *header)
{
  put_text (file, "Header/telescope_name", header->telescope_name);
  put_text (file, "Header/instrument", header->instrument);
  put_text (file, "Header/telescope_frame", "itrs");
  put_number (file, "Header/latitude", header->site.latitude / XC_DEGREE);
  put_number (file, "Header/longitude",
      remainder (header->site.longitude / XC_DEGREE, 360));
  put_number (file, "Header/altitude", header->site.altitude_m);
  if (!isnan (header->dut1_s))
    put_number (file, "Header/dut1", header->dut1_s);
  if (header->has_x_east)
    put_text (file, "Header/x_orientation", "east");
  put_antennas (file, header);
}

static void
put_band (XcorrHdf5Writer *file, const XcorrUvh5Header *header)
{
  const XcorrHdf5Shape shape = VECTOR (header->n_channels);
  g_autofree gdouble *values = g_new (gdouble, header->n_channels);
  g_autofree gint32 *windows = g_new0 (gint32, header->n_channels);

  put_count (file, "Header/Nfreqs", header->n_channels);
  xcorr_hdf5_put (
      file, "Header/freq_array", XCORR_HDF5_F64, shape, header->frequencies);
  for (gsize i = 0; i < header->n_channels; i++)
    values[i] = fabs (header->widths[i]);
  xcorr_hdf5_put (file, "Header/channel_width", XCORR_HDF5_F64, shape, values);

  put_count (file, "Header/Nspws", 1);
  xcorr_hdf5_put (
      file, "Header/spw_array", XCORR_HDF5_I32, VECTOR (1), windows);
  xcorr_hdf5_put (
      file, "Header/flex_spw_id_array", XCORR_HDF5_I32, shape, windows);
  xcorr_hdf5_put (
      file, "Header/flex_spw", XCORR_HDF5_BOOL, SCALAR, &(guint8){ 0 });

  put_count (file, "Header/Npols", header->n_products);
  xcorr_hdf5_put (file, "Header/polarization_array", XCORR_HDF5_I32,
      VECTOR (header->n_products), header->products);
}

static void
put_centre (XcorrHdf5Writer *file, const XcorrUvh5Header *header)
{
  const XcDirection *centre = header->centre;

  put_count (file, "Header/Nphase", 1);
  put_text (file, CATALOG "cat_name", header->centre_name);
  put_text (file, CATALOG "cat_type", centre ? "sidereal" : "unprojected");
  put_text (file, CATALOG "cat_frame", centre ? "icrs" : "altaz");
  put_number (file, CATALOG "cat_lon", centre ? centre->ra : 0);
  put_number (file, CATALOG "cat_lat", centre ? centre->dec : G_PI / 2);
  if (centre != NULL)
    put_number (file, CATALOG "cat_epoch", 2000);
}

static XcorrHdf5Shape
column_shape (gsize column, guint64 n_rows)
{
  const guint width = columns[column].width;

  return (XcorrHdf5Shape){ width > 1 ? 2 : 1, { n_rows, width } };
}

/* Follows the usual block, so that most writes cover whole chunks. */
static XcorrHdf5Shape
choose_chunk (const XcorrUvh5Header *header)
{
  const gsize n_channels =
      MIN (header->usual_channels, LARGEST_CHUNK / header->n_products);
  const gsize row_values = n_channels * header->n_products;
  const gsize n_pieces =
      XC_DIV_UP (header->usual_rows, LARGEST_CHUNK / row_values);
  const gsize n_rows = XC_DIV_UP (header->usual_rows, n_pieces);
  const gsize n_repeats = XC_DIV_UP (SMALLEST_CHUNK, n_rows * row_values);

  return (XcorrHdf5Shape){ 3,
    { n_rows * n_repeats, n_channels, header->n_products } };
}

static void
add_tables (XcorrUvh5Writer *writer, const XcorrUvh5Header *header)
{
  const XcorrHdf5Shape shape = { 3,
    { 0, header->n_channels, header->n_products } };
  const XcorrHdf5Shape chunk = choose_chunk (header);
  XcorrHdf5Writer *file = writer->file;
  guint *tables = writer->tables;

  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    tables[i] = xcorr_hdf5_add_table (file, columns[i].name, columns[i].type,
        column_shape (i, 0), column_shape (i, ROWS_PER_CHUNK), NULL);
  tables[CENTRE_IDS] =
      xcorr_hdf5_add_table (file, "Header/phase_center_id_array",
          XCORR_HDF5_I32, VECTOR (0), VECTOR (ROWS_PER_CHUNK), &(gint32){ 0 });
  tables[DATA] = xcorr_hdf5_add_table (
      file, "Data/visdata", XCORR_HDF5_CF32, shape, chunk, NULL);
  tables[WEIGHTS] = xcorr_hdf5_add_table (
      file, "Data/nsamples", XCORR_HDF5_F32, shape, chunk, NULL);
  tables[FLAGS] = xcorr_hdf5_add_table (
      file, "Data/flags", XCORR_HDF5_BOOL, shape, chunk, &(guint8){ 1 });
}

/* GLib's own hashes drop the upper half of a key, or fold it onto the lower. */
static guint
hash_baseline (gconstpointer key)
{
  const guint64 pair = *(const guint64 *) key;

  return (guint) (pair >> 32) * 65599U + (guint) pair;
}

XcorrUvh5Writer *
xcorr_uvh5_writer_new (
    const gchar *path, const XcorrUvh5Header *header, GError **error)
{
  g_autoptr (XcorrUvh5Writer) writer = g_new0 (XcorrUvh5Writer, 1);
  XcorrHdf5Writer *file = xcorr_hdf5_writer_new_lasting (path);

  writer->file = file;
  writer->n_products = header->n_products;
  writer->antennas = g_hash_table_new (NULL, NULL);
  writer->baselines =
      g_hash_table_new_full (hash_baseline, g_int64_equal, g_free, NULL);
  writer->times = g_array_new (FALSE, FALSE, sizeof (gdouble));

  for (gsize i = 0; i < G_N_ELEMENTS (counter_names); i++)
    writer->counters[i] = xcorr_hdf5_add_counter (file, counter_names[i]);
  add_tables (writer, header);
  put_text (file, "Header/version", "1.2");
  put_text (file, "Header/history", header->history);
  put_text (file, "Header/vis_units",
      header->units != NULL ? header->units : "uncalib");
  if (header->has_absolute_weights)
    put_text (file, XCORR_UVH5_WEIGHTS, "absolute");
  put_telescope (file, header);
  put_band (file, header);
  put_centre (file, header);
  return xcorr_hdf5_writer_check (file, error) ? g_steal_pointer (&writer)
                                               : NULL;
}

static void
note_time (GArray *times, gdouble time)
{
  guint low = 0;

  for (guint high = times->len; low < high;) {
    const guint middle = low + (high - low) / 2;

    if (g_array_index (times, gdouble, middle) < time)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == times->len || g_array_index (times, gdouble, low) != time)
    g_array_insert_val (times, low, time);
}

static void
note_baseline (XcorrUvh5Writer *writer, const gint32 antennas[2])
{
  const guint64 pair = (guint64) antennas[0] << 32 | (guint64) antennas[1];

  if (g_hash_table_contains (writer->baselines, &pair))
    return;
  g_hash_table_add (writer->baselines, g_memdup2 (&pair, sizeof pair));
  for (guint i = 0; i < 2; i++)
    g_hash_table_add (writer->antennas, GINT_TO_POINTER (antennas[i]));
}

static void
write_column (XcorrUvh5Writer *writer, gsize column, const XcorrUvh5Row *rows,
    gsize n_rows)
{
  const gsize size = columns[column].size;
  const guint64 start[] = { writer->n_rows, 0 };
  g_autofree guint8 *values = g_malloc_n (n_rows, size);

  for (gsize i = 0; i < n_rows; i++)
    memcpy (values + i * size,
        (const guint8 *) &rows[i] + columns[column].offset, size);
  xcorr_hdf5_write_block (writer->file, writer->tables[column], start,
      column_shape (column, n_rows), values);
}

gboolean
xcorr_uvh5_writer_add_rows (XcorrUvh5Writer *writer, const XcorrUvh5Row *rows,
    gsize n_rows, GError **error)
{
  for (gsize i = 0; i < N_TABLES; i++)
    xcorr_hdf5_resize_table (
        writer->file, writer->tables[i], writer->n_rows + n_rows);
  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    write_column (writer, i, rows, n_rows);
  for (gsize i = 0; i < n_rows; i++) {
    note_baseline (writer, rows[i].antennas);
    if (i == 0 || rows[i].julian_date != rows[i - 1].julian_date)
      note_time (writer->times, rows[i].julian_date);
  }
  writer->n_rows += n_rows;
  return xcorr_hdf5_writer_check (writer->file, error);
}

guint64
xcorr_uvh5_writer_count_rows (const XcorrUvh5Writer *writer)
{
  return writer->n_rows;
}

gboolean
xcorr_uvh5_writer_write (
    XcorrUvh5Writer *writer, const XcorrUvh5Block *block, GError **error)
{
  const guint64 start[] = { block->first_row, block->first_channel, 0 };
  const XcorrHdf5Shape shape = { 3,
    { block->n_rows, block->n_channels, writer->n_products } };
  const gconstpointer values[N_TABLES] = {
    [DATA] = block->data, [WEIGHTS] = block->weights, [FLAGS] = block->flags
  };

  for (gsize i = DATA; i < N_TABLES; i++)
    xcorr_hdf5_write_block (
        writer->file, writer->tables[i], start, shape, values[i]);
  return xcorr_hdf5_writer_check (writer->file, error);
}

static void
set_counters (XcorrUvh5Writer *writer)
{
  const guint64 values[] = { writer->n_rows, writer->times->len,
    g_hash_table_size (writer->baselines),
    g_hash_table_size (writer->antennas) };

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    xcorr_hdf5_set_counter (writer->file, writer->counters[i], values[i]);
}

gboolean
xcorr_uvh5_writer_flush (XcorrUvh5Writer *writer, GError **error)
{
  set_counters (writer);
  xcorr_hdf5_writer_flush (writer->file);
  return xcorr_hdf5_writer_check (writer->file, error);
}

gboolean
xcorr_uvh5_writer_finish (XcorrUvh5Writer *writer, GError **error)
{
  set_counters (writer);
  return xcorr_hdf5_writer_finish (writer->file, error);
}

void
xcorr_uvh5_writer_free (XcorrUvh5Writer *writer)
{
  xcorr_hdf5_writer_free (writer->file);
  g_hash_table_unref (writer->antennas);
  g_hash_table_unref (writer->baselines);
  g_array_unref (writer->times);
  g_free (writer);
}

/* catalogsrc: reads a catalogue from text, FITS, HDF5, .npy, fast-food or
 * Gadget files.
 *
 * Output: one catalogue, with a plane for each role, in one buffer.
 * It posts an info message that says which columns it took.
 *
 *   gst-launch-1.0 catalogsrc location=box.txt columns=x,y,z \
 *       ! paircount mode=r bins=log:0.1:25:20 box=100 \
 *       ! tablesink location=dd.txt
 */
#include "elements/survey/catalog-reader.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-source.h"
#include "gst/xcorr/properties.h"

struct _GstCatalogSrc {
  GstXcorrFileSource parent;

  XcorrCatalogSettings settings;
  gchar *active_columns; /* under the object lock */

  XcorrCatalogReader *reader;
};

GST_XCORR_DEFINE_ELEMENT (catalogsrc, GstCatalogSrc, gst_catalog_src,
    CATALOG_SRC, GstXcorrFileSource, GST_XCORR_TYPE_FILE_SOURCE)

static void
announce (GstCatalogSrc *self, const gchar *location,
    const XcorrCatalogSummary *summary)
{
  g_autoptr (GString) text = g_string_new (NULL);

  GST_OBJECT_LOCK (self);
  g_free (self->active_columns);
  self->active_columns = g_strdup (summary->columns);
  GST_OBJECT_UNLOCK (self);

  g_string_printf (text, "%s: %" G_GUINT64_FORMAT, location, summary->n_rows);
  if (summary->n_rows_read > summary->n_rows)
    g_string_append_printf (
        text, " of %" G_GUINT64_FORMAT, summary->n_rows_read);
  g_string_append (text, summary->n_rows_read > 1 ? " rows" : " row");
  if (summary->n_files > 1)
    g_string_append_printf (text, " from %u files", summary->n_files);
  g_string_append_printf (text, ", columns %s", summary->columns);

  /* gst-launch-1.0 prints only the debug text of such a message. */
  g_autofree gchar *shown = g_utf8_make_valid (text->str, -1);
  g_autoptr (GError) info =
      g_error_new_literal (GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, shown);
  gst_element_post_message (GST_ELEMENT (self),
      gst_message_new_info_with_details (GST_OBJECT (self), info, shown,
          gst_structure_new ("xcorr-catalog", "rows", G_TYPE_UINT64,
              summary->n_rows, "rows-read", G_TYPE_UINT64, summary->n_rows_read,
              "files", G_TYPE_UINT, summary->n_files, "columns", G_TYPE_STRING,
              summary->columns, NULL)));

  if (summary->warning != NULL) {
    g_autofree gchar *warning = g_utf8_make_valid (summary->warning, -1);

    GST_ELEMENT_WARNING (self, STREAM, FORMAT, ("%s", warning), (NULL));
  }
}

static gboolean
open_files (GstXcorrFileSource *source, const gchar *location,
    GstXcorrStream *output, GError **error)
{
  GstCatalogSrc *self = GST_CATALOG_SRC (source);

  self->reader = xcorr_catalog_reader_new (location, &self->settings, error);
  if (self->reader == NULL)
    return FALSE;

  const XcorrCatalogSummary *summary =
      xcorr_catalog_reader_get_summary (self->reader);
  if (!gst_xcorr_catalog_init (
          &output->info, summary->roles, summary->n_rows, error))
    return FALSE;
  if (summary->box_size > 0)
    gst_xcorr_info_set_number (
        &output->info, GST_XCORR_BOX_SIZE, summary->box_size);
  gst_xcorr_source_set_default_slab_size (
      GST_XCORR_SOURCE (self), summary->n_rows);
  announce (self, location, summary);
  return TRUE;
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  return xcorr_catalog_reader_fill (
      GST_CATALOG_SRC (source)->reader, slab, error);
}

static void
close_files (GstXcorrSource *source)
{
  g_clear_pointer (
      &GST_CATALOG_SRC (source)->reader, xcorr_catalog_reader_free);
}

static void
finalize (GObject *object)
{
  g_free (GST_CATALOG_SRC (object)->active_columns);
  G_OBJECT_CLASS (gst_catalog_src_parent_class)->finalize (object);
}

#define SETTING(member) offsetof (GstCatalogSrc, settings.member)

static void
gst_catalog_src_class_init (GstCatalogSrcClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_XCORR_FILE_SOURCE_CLASS (klass)->open = open_files;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_files;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Catalogue file source", "Source/File/Catalog",
      "Reads a catalogue from text, FITS, HDF5, .npy, fast-food or Gadget "
      "files",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, SETTING (columns), string, "columns",
      "Columns",
      "The columns' roles in order, such as x,y,z,-,w, or by name or "
      "expression, such as ra=RA,dec=DEC,redshift=Z; unset goes by the header",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (where), string, "where", "Where",
      "The rows to keep, such as Z>0.4 && Z<0.7; unset keeps all", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (weight), string, "weight", "Weight",
      "Each row's weight, such as W_FKP*(W_CP+W_NOZ-1), in place of the role w",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (max_rows), uint64, "max-rows",
      "Most rows",
      "Read only this many rows, counted before where; 0 reads all", 0,
      G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (hdu), string, "hdu", "HDU",
      "The number, from 0, or the name of a FITS table; unset gives the first",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (dataset), string, "dataset",
      "Dataset",
      "The path of an HDF5 dataset, or of a group with one for each column; "
      "unset gives the file's only table",
      NULL);
  gst_xcorr_class_add_property (klass, offsetof (GstCatalogSrc, active_columns),
      g_param_spec_string ("active-columns", "Active columns",
          "The columns that were taken when the element last started", NULL,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gst_catalog_src_init (GstCatalogSrc *self)
{
}

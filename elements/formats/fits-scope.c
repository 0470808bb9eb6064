#include "elements/formats/fits-scope.h"

#include "elements/formats/array-file.h"

G_LOCK_DEFINE_STATIC (cfitsio);

void
xcorr_fits_scope_begin (void)
{
  G_LOCK (cfitsio);
  fits_write_errmark ();
}

void
xcorr_fits_scope_end (void)
{
  fits_clear_errmark ();
  G_UNLOCK (cfitsio);
}

fitsfile *
xcorr_fits_open_literally (const gchar *path, gint *status)
{
  /* Even this call gives a meaning to leading blanks and tildes. */
  g_autofree gchar *literal =
      g_strconcat (g_path_is_absolute (path) ? "" : "./", path, NULL);
  fitsfile *fits = NULL;

  fits_open_diskfile (&fits, literal, READONLY, status);
  return fits;
}

gboolean
xcorr_fits_check_status (gint status, const gchar *path, GError **error)
{
  gchar reason[FLEN_STATUS];

  fits_get_errstatus (status, reason);
  return status == 0 ||
      xcorr_array_file_fail (error,
          "cannot read %s as FITS: %s (CFITSIO's status %d)", path, reason,
          status);
}

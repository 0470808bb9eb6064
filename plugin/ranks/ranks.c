#include "plugin/ranks/ranks.h"

#include <string.h>

#include "plugin/error.h"
#include "plugin/ranks/group.h"

#define PLUGIN "xcorrmpi"

typedef struct {
  const gchar *size, *rank, *local_rank;
} Launcher;

/* Slurm comes after the mpiruns, which start their daemons through it. Its
 * SLURM_NTASKS is no sign of srun, since the batch script has that too. */
static const Launcher launchers[] = {
  { "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK",
      "OMPI_COMM_WORLD_LOCAL_RANK" },
  { "PMI_SIZE", "PMI_RANK", "MPI_LOCALRANKID" },
  { "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_LOCALID" },
};

static gconstpointer current_provider;

void
gst_xcorr_ranks_set_provider (const GstXcorrRankProvider *provider)
{
  g_atomic_pointer_set (&current_provider, provider);
}

static guint
read_number (const gchar *variable, guint fallback)
{
  const gchar *text = g_getenv (variable);
  guint64 number;

  return text != NULL &&
          g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT, &number, NULL)
      ? (guint) number
      : fallback;
}

static const Launcher *
find_launcher (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (launchers); i++)
    if (read_number (launchers[i].size, 0) > 0)
      return &launchers[i];
  return NULL;
}

gboolean
xcorr_ranks_may_be_several (void)
{
  const Launcher *launcher = find_launcher ();

  /* A plain PMIx launcher tells the size to MPI alone. */
  return launcher != NULL ? read_number (launcher->size, 0) > 1
                          : g_getenv ("PMIX_RANK") != NULL;
}

static guint
own_rank (void)
{
  const Launcher *launcher = find_launcher ();

  return read_number (launcher != NULL ? launcher->rank : "PMIX_RANK", 0);
}

#define LITERAL_MARK "{" XCORR_RANK_MARK "}"

gboolean
gst_xcorr_ranks_put_own_into (gchar **location)
{
  if (*location == NULL || strstr (*location, XCORR_RANK_MARK) == NULL)
    return FALSE;

  GString *path = g_string_new (NULL);
  gboolean has_rank = FALSE;
  for (const gchar *rest = *location; *rest != '\0';) {
    if (g_str_has_prefix (rest, LITERAL_MARK)) {
      g_string_append (path, XCORR_RANK_MARK);
      rest += strlen (LITERAL_MARK);
    } else if (g_str_has_prefix (rest, XCORR_RANK_MARK)) {
      g_string_append_printf (path, "%u", own_rank ());
      rest += strlen (XCORR_RANK_MARK);
      has_rank = TRUE;
    } else {
      g_string_append_c (path, *rest++);
    }
  }
  g_free (*location);
  *location = g_string_free (path, FALSE);
  return has_rank;
}

guint
gst_xcorr_group_get_local_rank (void)
{
  const Launcher *launcher = find_launcher ();

  if (launcher == NULL || !xcorr_ranks_may_be_several ())
    return 0;
  /* srun --mpi=pmi2 sets PMI_SIZE, but only its own local rank. */
  return read_number (
      launcher->local_rank, read_number ("SLURM_LOCALID", own_rank ()));
}

static const GstXcorrRankProvider *
start_provider (guint *rank, guint *size, GError **error)
{
  const Launcher *launcher = find_launcher ();
  const guint expected = launcher != NULL ? read_number (launcher->size, 0) : 0;
  g_autoptr (GstPlugin) plugin = gst_plugin_load_by_name (PLUGIN);
  const GstXcorrRankProvider *provider =
      g_atomic_pointer_get (&current_provider);

  if (provider == NULL) {
    GST_XCORR_BAD_SETTINGS (error,
        "this process is one of several ranks (%s is set), but the plugin "
        "through which they work together, " PLUGIN
        ", is missing; install it, or build with -Dmpi=enabled",
        launcher != NULL ? launcher->size : "PMIX_RANK");
    return NULL;
  }
  if (!provider->start (rank, size, error))
    return NULL;
  if (launcher == NULL || *size == expected)
    return provider;
  GST_XCORR_BAD_SETTINGS (error,
      "the launcher started %u ranks (%s), but MPI sees %u; use the mpirun of "
      "the MPI that " PLUGIN " was built with, or srun --mpi=pmix",
      expected, launcher->size, *size);
  return NULL;
}

const GstXcorrRankProvider *
xcorr_ranks_start (guint *rank, guint *size, GError **error)
{
  static struct {
    gsize is_known;
    const GstXcorrRankProvider *provider;
    guint rank, size;
    GError *error;
  } outcome;

  if (g_once_init_enter (&outcome.is_known)) {
    outcome.provider =
        start_provider (&outcome.rank, &outcome.size, &outcome.error);
    g_once_init_leave (&outcome.is_known, 1);
  }
  if (outcome.provider == NULL)
    g_propagate_error (error, g_error_copy (outcome.error));
  *rank = outcome.rank;
  *size = outcome.size;
  return outcome.provider;
}

#include "tests/support/mpi-settings.h"

/* Open MPI's settings, which another MPI ignores. The ranks may be root's and
 * outnumber the cores, and they talk through shared memory alone. */
static const gchar *const settings[][2] = {
  { "OMPI_ALLOW_RUN_AS_ROOT", "1" },
  { "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
  { "OMPI_MCA_rmaps_base_oversubscribe", "1" },
  { "PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe" },
  { "OMPI_MCA_hwloc_base_binding_policy", "none" },
  { "OMPI_MCA_mpi_yield_when_idle", "1" },
  { "OMPI_MCA_odls_base_sigkill_timeout", "0" },
  { "OMPI_MCA_pml", "ob1" },
  { "OMPI_MCA_osc", "sm" },
  { "OMPI_MCA_btl", "self,vader" },
  { "OMPI_MCA_btl_vader_single_copy_mechanism", "none" },
  { "OMPI_MCA_plm", "isolated" },
  { "OMP_WAIT_POLICY", "passive" },
  /* This program has just brought the registry up to date. */
  { "GST_REGISTRY_UPDATE", "no" },
};

GStrv
test_environment_for_mpi (void)
{
  GStrv environment = g_get_environ ();

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    environment =
        g_environ_setenv (environment, settings[i][0], settings[i][1], FALSE);
  return environment;
}

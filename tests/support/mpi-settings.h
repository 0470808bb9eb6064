/* What mpirun needs to start the tests' ranks on any one machine. */
#pragma once

#include <glib.h>

/* Returns: (transfer full): this process's environment, with those settings. */
GStrv test_environment_for_mpi (void);

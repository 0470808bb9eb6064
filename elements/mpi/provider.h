/* Letters between ranks, through MPI. */
#pragma once

#include "plugin/ranks/ranks.h"

extern const GstXcorrRankProvider xcorr_mpi_provider;

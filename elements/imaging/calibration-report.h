/* What calibrator tells the application of each cadence. */
#pragma once

#include <gst/gst.h>

#include "elements/formats/sky/solutions.h"
#include "kernels/calibrator/calibrator.h"

/* Starts as zeros. */
typedef struct {
  guint64 n_cadences;
  guint warned; /* a bit for each kind of trouble, which is told once */
} XcorrCalibrationLog;

/* Posts the message, and any warnings. It reads no matrix of @solutions. */
void xcorr_calibration_report (GstElement *element, XcorrCalibrationLog *log,
    const XcorrSolutionsLayout *layout, const XcorrSolutions *solutions,
    const XcCalibratorReport *found, gdouble seconds);

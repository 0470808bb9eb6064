/* Writes an element's solutions for as long as its stream runs. */
#pragma once

#include <gst/gst.h>

#include "elements/formats/sky/solutions.h"

typedef struct XcorrSolutionsSaver XcorrSolutionsSaver;

/* The file is completed when EOS leaves the element's pad `src`. */
XcorrSolutionsSaver *xcorr_solutions_saver_new (
    GstElement *element, const gchar *location, GError **error);
/* Says what the next cadences are like. Fails if earlier ones differ. */
gboolean xcorr_solutions_saver_expect (XcorrSolutionsSaver *self,
    const XcorrSolutionsLayout *layout, GError **error);
gboolean xcorr_solutions_saver_add (
    XcorrSolutionsSaver *self, const XcorrSolutions *solutions, GError **error);
/* Only once the element has stopped streaming. */
void xcorr_solutions_saver_free (XcorrSolutionsSaver *self);

/* Projections of a 3-D map, as central slices of its spectrum, with the
 * transfer function of an electron microscope. Angles and the CTF follow
 * RELION. Lengths are in angstroms and angles in degrees. */
#pragma once

#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

/* Its centre is the index floor (size / 2) on each axis. */
typedef struct {
  const float *voxels; /* [z][y][x] */
  size_t sizes[3];     /* x, y and z */
  double edges[3][3];  /* the steps to the next voxel along x, y and z */
} XcDensityMap;

typedef struct {
  double voltage_kv;
  double cs_mm;
  double amplitude_contrast;
  double astigmatism; /* the defocus at the angle, less the one across it */
  double astigmatism_angle;
  double phase_shift;
} XcMicroscope;

typedef struct {
  float rot, tilt, psi;
} XcOrientation;

/* Template (i n_turns + j) n_defoci + k has orientation i, with j turn steps
 * added to its psi, and defocus k. */
typedef struct {
  size_t n_orientations;
  size_t n_turns;
  double turn_step;
  size_t n_defoci;
  double first_defocus;
  double defocus_step;
} XcTemplateGrid;

/* Pointers are on the host, and read only while planning. */
typedef struct {
  XcDensityMap map;
  double padding; /* of the map before its transform, 1 or more */
  size_t size;    /* the side of a template */
  double pixel;
  double resolution;
  const XcMicroscope *microscope; /* NULL for no CTF */
  double b_factor;
  bool is_dark;
  /* Optional: a further gain at a frequency in cycles per angstrom. */
  double (*filter) (const void *filter_data, double frequency);
  const void *filter_data;
  const XcOrientation *orientations;
  XcTemplateGrid grid;
} XcProjectionSpec;

typedef struct {
  float *templates; /* [template][y][x] */
  float *rot, *tilt, *psi, *defocus;
} XcTemplates;

typedef struct XcProjector XcProjector;

/* The map's longest side, in pixels of @pixel angstroms. */
double xc_density_map_extent (const XcDensityMap *map, double pixel);

XcProjector *xc_projector_plan (
    XcContext *context, const XcProjectionSpec *spec);
void xc_projector_free (XcContext *context, XcProjector *plan);
/* Makes @count templates, from number @first on. Each has the mean of its
 * outermost pixels taken off. */
bool xc_projector_run (XcContext *context, XcProjector *plan, uint64_t first,
    size_t count, XcTemplates output);

XC_END_DECLS

/* Every element, against the checks in tests/support/contract.h. */
#include <hdf5.h>

#include "tests/support/contract.h"
#include "tests/support/elements.h"
#include "tests/support/solution-files.h"

#define NOISE(settings) "arraytestsrc " settings
#define NOISY_VOLTAGES(format, shape) \
  NOISE ("content=voltage length=203 format=" format " shape=" shape)
#define RAW(settings) \
  "arraysrc name=source location=" TEST_RAW_FILE " slab-size=16 " settings
#define RAW_VOLTAGES(shape) \
  RAW ("content=voltage format=ci8 shape=" shape) \
  " ! " TEST_CAPS ("frequency-hz=1.4e9,channel-width-hz=5.0e5,sample-period-" \
                   "s=2.0e-6,epoch-s=1710000000")
#define LIVE_ARRAYS NOISE ("shape=0x4 slab-size=8")
#define LIVE_VOLTAGES \
  "skysimsrc samples=0 slab-size=64 channels=2 phase-centre=140,30"
#define RAW_VISIBILITIES(shape) RAW_VOLTAGES (shape) " ! correlator"

#define TILE_VISIBILITIES(settings) \
  "skysimsrc content=visibility antennas=4 array-radius-m=12 beam=mwa " \
  "frequency-hz=150e6 dumps=2 phase-centre=140,30 " settings

#define PHASED_VISIBILITIES(settings) \
  "skysimsrc samples=64 antennas=5 phase-centre=140,30 " settings \
  " ! correlator integration-samples=32"

#define CALIBRATOR_INPUT(settings) \
  "skysimsrc content=visibility sources=sky.txt phase-centre=140,40 dumps=2 " \
  "gain-rms=0.1 ionosphere-arcsec=60,-40 " settings

static void
write_sky (void)
{
  test_write_file (
      "sky.txt", "SOURCE a 9.35 40.1\nFREQ 1.4e9 9 1 0 0\nENDSOURCE\n", -1);
}

static void
write_solutions (void)
{
  test_write_solutions ("in.h5", test_solutions_layout (3, 5, 4, 2, 9, 1), 20);
}

static void
write_npy (void)
{
  test_run_free (
      test_launch (NOISE ("shape=3x20x5") " ! arraysink location=in.npy"));
}

static void
write_guppi (void)
{
  test_run_free (test_launch (
      RAW_VOLTAGES ("8x4x960x2") " ! guppisink location=in.0000.raw "
                                 "block-samples=64 blocks-per-file=4"));
}

static void
write_dada (void)
{
  g_autoptr (GBytes) samples = test_read_file (TEST_RAW_FILE);
  gchar file[4096 + 1600] =
      "HDR_SIZE 4096\nNBIT 8\nNDIM 2\nNPOL 2\nNCHAN 1\nFREQ 320\nBW 16\n"
      "TSAMP 0.0625\nUTC_START 2024-03-09-16:00:00\n";

  memcpy (file + 4096, g_bytes_get_data (samples, NULL), 1600);
  test_write_file ("in.dada", file, sizeof file);
}

static void
write_uvh5 (void)
{
  test_run_free (test_launch (
      "skysimsrc antennas=3 channels=23 samples=96 ! "
      "correlator integration-samples=32 ! uvh5sink location=in.uvh5"));
}

static void
write_catalog (void)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < 23; i++)
    g_string_append_printf (text, "%u.5 %u 7 %u\n", i, i * i, i % 4);
  test_write_file ("in.txt", text->str, -1);
}

static void
write_survey (void)
{
  test_write_file ("mask.txt", "0 1 0 1 0 1\n0.5 2 -1 0.5 0.5 3\n", -1);
  test_write_file ("nz.txt", "0 1\n1 3\n2 1\n", -1);
}

static void
write_edges (void)
{
  test_write_file ("edges.txt", "0.1\n0.5\n2\n", -1);
}

static void
write_map (void)
{
  test_run_free (
      test_launch (RAW ("format=i16 shape=8x60x128 region=:,:9,:10 "
                        "pixel-angstrom=2") " ! arraysink location=map.mrc"));
}

static herr_t
append_dataset (
    hid_t file, const char *name, const H5L_info_t *link, void *contents)
{
  const hid_t object = H5Oopen (file, name, H5P_DEFAULT);
  herr_t status = 0;

  if (H5Iget_type (object) == H5I_DATASET) {
    const hid_t type = H5Dget_type (object);
    const hid_t space = H5Dget_space (object);
    const gsize size =
        H5Tget_size (type) * (gsize) H5Sget_simple_extent_npoints (space);
    g_autofree guint8 *data = g_malloc0 (size + 1);

    status = H5Dread (object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
    g_byte_array_append (contents, data, (guint) size);
    H5Sclose (space);
    H5Tclose (type);
  }
  H5Oclose (object);
  return status;
}

static GBytes *
read_hdf5 (const gchar *path)
{
  const hid_t file = H5Fopen (path, H5F_ACC_RDONLY, H5P_DEFAULT);
  GByteArray *contents = g_byte_array_new ();

  fail_unless (H5Lvisit (file, H5_INDEX_NAME, H5_ITER_INC, append_dataset,
                   contents) >= 0 &&
      contents->len > 0);
  H5Fclose (file);
  return g_byte_array_free_to_bytes (contents);
}

/* clang-format off */
static const TestContract rows[] = {
  { .element = "arraytestsrc format=cf32 shape=20x3 arrays=3" },
  { .element = NOISY_VOLTAGES ("ci4", "3x2x0x2") },
  { .element = "arraysrc location=in.npy split=true", .prepare = write_npy },
  { .element = "guppisrc location=in.0000.raw", .prepare = write_guppi, .may_grow = TRUE },
  { .element = "dadasrc location=in.dada", .prepare = write_dada, .may_grow = TRUE },
  { .element = "vissrc location=in.uvh5 select-channels=1:9,11:", .prepare = write_uvh5 },
  { .element = "solutionsrc location=in.h5", .prepare = write_solutions },
  { .element = "catalogsrc location=in.txt columns=x,y,z,region weight=x+1", .prepare = write_catalog },
  { .element = "skysimsrc antennas=3 channels=2 samples=101" },
  { .element = "skysimsrc content=visibility antennas=4 channels=9 dumps=2 beam=mwa gain-rms=0.1 frequency-hz=2e8 "
               "point-sources=140,35,9,1,2,3 ionosphere-rms-arcsec=9 announce-ionosphere=true", .tolerance = 1e-5 },
  { .element = "randomcatalogsrc box=10x20x30 count=101 seed=3" },
  { .element = "randomcatalogsrc mask=mask.txt nz=nz.txt count=101", .prepare = write_survey },
  { .element = "templatesrc location=map.mrc step-deg=90 psi-step-deg=180 defocus-angstrom=900:1000:100",
    .prepare = write_map, .tolerance = 1e-5 },
  { .element = "arrayconvert format=f16 scale=0.3",
    .input = NOISE ("format=i16 shape=61x7 arrays=2"),
    .other_input = NOISE ("format=f32 shape=5x3x2"),
    .bad_input = NOISE ("format=cf32 shape=4"), .cause = "cf32" },
  { .element = "arrayconvert part=arg plane=data",
    .input = NOISE ("format=cf16 shape=61x7 arrays=2"),
    .other_input = NOISE ("format=ci4 shape=5x3x2") },
  { .element = "arraytovideo max-size=9", .to_arrays = "! videotoarray gray=false",
    .input = NOISE ("shape=2x13x61 slab-axis=d2 arrays=2"),
    .other_input = NOISE ("format=u8 shape=5x3x2"),
    .bad_input = NOISE ("format=cf32 shape=4x4"), .cause = "arrayconvert part=" },
  { .element = "videotoarray", .from_arrays = "arraytovideo !",
    .input = NOISE ("shape=61x7 arrays=2"),
    .other_input = NOISE ("shape=5x3x2") },
  { .element = "channelizer channels=6 taps=4 phase-centre=100,10", .tolerance = 1e-5,
    .input = "skysimsrc antennas=3 channels=2 samples=204 channel-width-hz=1e7",
    .other_input = "skysimsrc antennas=2 channels=1 samples=99 format=ci4 polarisations=1",
    .bad_input = NOISY_VOLTAGES ("u8", "4x2x0x2"), .cause = "arrayconvert" },
  { .element = "speadpay flavour=64-40", .to_arrays = "! speaddepay",
    .input = NOISY_VOLTAGES ("ci8", "5x3x0x2"),
    .other_input = NOISE ("shape=5x3x2") },
  { .element = "speaddepay", .from_arrays = "speadpay !",
    .input = PHASED_VISIBILITIES ("channels=5"),
    .other_input = NOISE ("format=bf16 shape=61x7 arrays=2") },
  { .element = "correlator integration-samples=64 partial=emit",
    .input = NOISY_VOLTAGES ("ci8", "5x3x0x2"),
    .other_input = NOISY_VOLTAGES ("ci4", "17x2x0x1"),
    .bad_input = NOISE ("format=ci8 shape=4x4"), .cause = "[ant][chan][time][pol]" },
  { .element = "correlator integration-rate=0",
    .input = NOISY_VOLTAGES ("cf32", "4x2x0x2"),
    .other_input = NOISY_VOLTAGES ("ci16", "3x5x0x2"),
    .bad_input = NOISY_VOLTAGES ("u8", "4x2x0x2"), .cause = "arrayconvert" },
  { .element = "visintegrator cadence-s=2 min-average-s=0 max-loss=1e-4",
    .input = "skysimsrc content=visibility antennas=5 channels=7 dumps=6 announce-ionosphere=true",
    .other_input = "skysimsrc antennas=3 channels=2 samples=2048 phase-centre=140,40 ! correlator",
    .bad_input = NOISY_VOLTAGES ("ci8", "5x3x0x2") " ! correlator", .cause = "no date" },
  { .element = "calibrator sources=sky.txt band-channels=2 gains=true gain-channels=3 gain-steps=4", .tolerance = 2e-3,
    .prepare = write_sky, .input = CALIBRATOR_INPUT ("antennas=9 channels=7"),
    .other_input = CALIBRATOR_INPUT ("antennas=6 channels=2 polarisations=1"),
    .bad_input = "skysimsrc samples=64 ! correlator", .cause = "not phased" },
  { .element = "calibrator sources=sky.txt solutions=solved.h5", .tolerance = 2e-3,
    .prepare = write_sky, .side_file = "solved.h5",
    .live_input = "skysimsrc content=visibility sources=sky.txt phase-centre=140,40 dumps=0",
    .input = CALIBRATOR_INPUT ("antennas=6 channels=2"),
    .other_input = CALIBRATOR_INPUT ("antennas=6 channels=2 polarisations=1") },
  { .element = "corrmap window=11x4 normalize=none", .second_pad = "reference",
    .input = NOISE ("format=cf32 shape=37x9 arrays=2"),
    .other_input = NOISE ("format=f16 shape=3x5x20"),
    .bad_input = NOISE ("format=i16 shape=4x4"), .cause = "arrayconvert" },
  { .element = "corrmap window=9 normalize=zncc search=-3:2", .second_pad = "reference",
    .input = NOISE ("format=f32 shape=0 length=203"),
    .other_input = NOISE ("format=f64 shape=4x30"),
    .bad_input = NOISE ("format=u8 shape=40"), .cause = "arrayconvert" },
  { .element = "fftcorrelate rank=2", .second_pad = "reference", .tolerance = 2e-6,
    .input = NOISE ("shape=5x12x7 arrays=2"),
    .other_input = NOISE ("format=cf16 shape=9x20"),
    .bad_input = NOISE ("shape=40"), .cause = "rank is 2" },
  { .element = "fftcorrelate lags=-2:3 whiten=both normalize=noise", .second_pad = "reference", .tolerance = 1e-5,
    .input = NOISE ("shape=24x17 arrays=2"),
    .other_input = NOISE ("format=f64 shape=6x9x8") },
  { .element = "framealign b-factor=10 rounds=1", .tolerance = 1e-3,
    .input = NOISE ("format=i8 shape=7x12x15 arrays=2"),
    .other_input = NOISE ("format=f32 shape=2x9x8 slab-axis=d1"),
    .bad_input = NOISE ("shape=4x4"), .cause = "[frame][y][x]" },
  { .element = "ffttransposer rank=2 size=24x30", .tolerance = 2e-6,
    .input = NOISE ("shape=13x7x9 arrays=2"),
    .other_input = NOISE ("format=ci8 shape=5x30"),
    .bad_input = NOISE ("shape=25x4"), .cause = "24x30, which is below the input's 25x4" },
  { .element = "ffttransposer direction=inverse spectrum-of=complex crop=5x4", .tolerance = 2e-6,
    .input = NOISE ("format=cf32 shape=20x11 arrays=2"),
    .other_input = NOISE ("format=cf64 shape=3x6x7"),
    .bad_input = NOISE ("shape=8x8"), .cause = "a spectrum is complex" },
  { .element = "gridder size=20 pixel-arcsec=20 weighting=briggs arrays-per-image=1", .tolerance = 1e-5,
    .input = PHASED_VISIBILITIES ("channels=5"),
    .other_input = PHASED_VISIBILITIES ("channels=2 polarisations=1"),
    .bad_input = "skysimsrc samples=64 ! correlator", .cause = "not phased" },
  { .element = "gridder size=12 pixel-arcsec=3600 baseline-kernels=true arrays-per-image=1", .tolerance = 1e-4,
    .input = TILE_VISIBILITIES ("channels=3 dead-dipole-fraction=0.2"),
    .other_input = TILE_VISIBILITIES ("channels=2 polarisations=1"),
    .bad_input = PHASED_VISIBILITIES ("channels=1"), .cause = "beam is 'none'" },
  { .element = "imager", .tolerance = 1e-5,
    .input = PHASED_VISIBILITIES ("channels=2 polarisations=1") " ! gridder size=21 w-correction=stack accuracy=0.01 psf=true",
    .other_input = PHASED_VISIBILITIES ("channels=3") " ! gridder size=8",
    .bad_input = NOISE ("shape=4x4"), .cause = "gridder makes them" },
  { .element = "polconverter beam=airy diameter-m=3 group-channels=3", .tolerance = 1e-5,
    .input = NOISE ("shape=7x4x5x5 arrays=2") " ! testimages slant=0.3",
    .other_input = NOISE ("shape=2x2x4x4") " ! testimages products=RR:LL",
    .bad_input = NOISE ("shape=4x4"), .cause = "sky images are needed" },
  { .element = "regridder max-slant=2", .tolerance = 1e-5,
    .input = PHASED_VISIBILITIES ("channels=4") " ! gridder size=12 arrays-per-image=1 ! imager",
    .other_input = PHASED_VISIBILITIES ("channels=2 polarisations=1") " ! gridder size=9 psf=true ! imager",
    .bad_input = NOISE ("shape=4x4"), .cause = "sky images are needed" },
  { .element = "paircount bins=log:0.1:2:5 regions=3",
    .input = NOISE ("format=f64 shape=120x4 arrays=2"),
    .other_input = NOISE ("format=f32 shape=70x3"),
    .bad_input = NOISE ("format=f64 shape=9x7"), .cause = "[N][3]" },
  { .element = "paircount bins=@edges.txt", .prepare = write_edges,
    .input = NOISE ("format=f64 shape=30x3 arrays=2"),
    .other_input = NOISE ("format=f32 shape=20x3") },
  { .element = "paircount mode=theta bins=lin:0:90:4", .second_pad = "reference",
    .input = NOISE ("format=f32 shape=61x2 arrays=2"),
    .other_input = NOISE ("format=f64 shape=20x4") },
  { .element = "twopoint mode=s-mu bins=lin:0:1:3 bins2=0,0.5,1 box=2 regions=4",
    .input = NOISE ("format=f64 shape=120x3 arrays=2"),
    .other_input = NOISE ("format=f32 shape=70x3"),
    .bad_input = NOISE ("format=f64 shape=9x7"), .cause = "[N][3]" },
  { .element = "twopoint mode=rp-pi bins=lin:0:1:3 bins2=0,1 box=2", .second_pad = "data2",
    .input = NOISE ("format=f32 shape=61x3 arrays=2"),
    .other_input = NOISE ("format=f64 shape=40x3") },
  { .element = "peaktracker threshold=1.5 exclusion-radius=2",
    .input = NOISE ("shape=300x6x8 arrays=2"),
    .other_input = NOISE ("format=f16 shape=9x5 arrays=7"),
    .bad_input = NOISE ("format=cf32 shape=4x4x4"), .cause = "arrayconvert part=" },
  { .element = "arraysink location=out.npy",
    .live_input = LIVE_ARRAYS,
    .input = RAW_VOLTAGES ("8x4x960x2"),
    .other_input = NOISE ("shape=4x4") },
  { .element = "tablesink location=out.txt",
    .live_input = LIVE_ARRAYS,
    .input = RAW ("format=i32 shape=960x32"),
    .other_input = NOISE ("shape=4x4"),
    .bad_input = NOISE ("format=cf32 shape=4"), .cause = "arrayconvert part=" },
  { .element = "tablesink location=out.h5",
    .live_input = LIVE_ARRAYS,
    .input = RAW ("format=i32 shape=960x32"),
    .other_input = NOISE ("shape=4x4"),
    .bad_input = NOISE ("format=cf32 shape=4"), .cause = "arrayconvert part=" },
  { .element = "tablesink location=out.fits",
    .live_input = LIVE_ARRAYS,
    .input = RAW ("format=i32 shape=960x32"),
    .other_input = NOISE ("shape=4x4"),
    .bad_input = NOISE ("format=cf32 shape=4"), .cause = "arrayconvert part=" },
  { .element = "plotsink location=out.png width=160 height=120",
    .live_input = LIVE_ARRAYS,
    .input = RAW ("format=i32 shape=960x32"),
    .other_input = NOISE ("shape=4x4"),
    .bad_input = NOISE ("format=cf32 shape=4"), .cause = "arrayconvert part=" },
  { .element = "guppisink location=out.raw block-samples=64",
    .live_input = LIVE_VOLTAGES,
    .input = RAW_VOLTAGES ("8x4x960x2"),
    .other_input = RAW_VOLTAGES ("8x8x480x2"),
    .bad_input = NOISE ("shape=4x4"), .cause = "[ant][chan][time][pol]" },
  { .element = "skymapsink location=out.fits",
    .live_input = LIVE_VOLTAGES " ! correlator ! gridder size=8 arrays-per-image=1 ! imager ! polconverter beam=none",
    .input = RAW ("format=i32 shape=960x2x4x4") " ! arrayconvert format=f32 ! testimages products=I:Q",
    .other_input = NOISE ("shape=2x1x4x4") " ! testimages products=I",
    .bad_input = NOISE ("shape=2x4x4x4") " ! testimages", .cause = "polconverter" },
  { .element = "uvh5sink location=out.uvh5 telescope=array.toml keep-unfinished=false",
    .live_input = LIVE_VOLTAGES " ! correlator",
    .input = RAW_VISIBILITIES ("8x4x960x2"),
    .other_input = RAW_VISIBILITIES ("8x8x480x2"),
    .bad_input = RAW_VOLTAGES ("8x4x960x2"), .cause = "correlator",
    .read = read_hdf5 },
};
/* clang-format on */

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  test_add_contracts (cases, rows, G_N_ELEMENTS (rows));
}

TEST_MAIN (add_cases)

"""Writes seeds/ afresh. It needs the Python packages of ./run conformance:

./run env .venv/bin/python tests/fuzz/make-seeds.py
"""

import os
import tempfile

import file_seeds
import recipe_seeds
import stream_seeds

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        file_seeds.sow_arrays()
        file_seeds.sow_catalogs()
        file_seeds.sow_voltages()
        file_seeds.sow_visibilities()
        file_seeds.sow_survey()
        file_seeds.sow_source_lists()
        file_seeds.sow_checkpoint()
        recipe_seeds.sow_hdf5()
        recipe_seeds.sow_tiff()
        stream_seeds.sow_jobs()
        stream_seeds.sow_texts()
        stream_seeds.sow_streams()

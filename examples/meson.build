executable('xcorr-demo', 'demo.c', dependencies: [gst, hdf5, libm])

# OpenCL's functions that hooks.c stands in for.
WORKER_EXPORTS += clCreateProgramWithSource clGetDeviceInfo clGetProgramInfo

# The library through which `gpuc run --cluster` calls MPI. Without an MPI, gpuc is built without it.

MPICC ?= mpicc
HAS_MPI := $(shell command -v $(MPICC) 2>/dev/null)
MPI_LIBRARY := $(if $(HAS_MPI),$(BUILD)/lib/libgpuc-mpi.so)

all: $(MPI_LIBRARY)

# What is there may have been built against another MPI than the one that is named.
ifeq ($(origin MPICC),command line)
.PHONY: another-mpi
$(MPI_LIBRARY): another-mpi
endif

# A wrapper may call another compiler than CC, so it gets none of CFLAGS.
%/libgpuc-mpi.so: runtime/cluster/mpi/transport.c runtime/cluster/transport.h Makefile
	@mkdir -p $(@D)
	$(MPICC) $(RUNTIME_FLAGS) $(WARNINGS) -O2 -fPIC -shared -o $@ $<

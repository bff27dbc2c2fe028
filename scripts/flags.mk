# Compiler flags for every build of src/. The includer sets `root` to the checkout, with a slash.
#
# A fused multiply-add rounds differently, which would let a filter's size depend on the CPU.
BF_FLAGS = -std=gnu11 -ffp-contract=off -I$(root)src

core_folders := $(addprefix $(root)src/core,/ /kinds/ /kernels/)
core_sources := $(wildcard $(core_folders:=*.c))
core_headers := $(wildcard $(core_folders:=*.h))

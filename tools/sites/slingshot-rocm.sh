# shellcheck shell=bash
# Keeps ROCm buffers safe on a Slingshot (CXI) network. The sites' env scripts source it.

# Long-lived device buffers, which are Stoa's default, fail now and then with NO_TRANSLATION when
# they are registered through dmabuf (ofiwg/libfabric#12775).
export FI_HMEM_ROCR_USE_DMABUF=${FI_HMEM_ROCR_USE_DMABUF:-0}

# Old job scripts turn off the registration cache with these. CXI then gives wrong data for pointers
# inside an allocation, which is where pooled buffers are (ofiwg/libfabric#12773).
for stoa_name in FI_MR_CACHE_MAX_COUNT FI_MR_ROCR_CACHE_MONITOR_ENABLED; do
  stoa_value=${!stoa_name:-}
  if [[ ${stoa_value,,} =~ ^(0+|no|off|false)$ ]]; then
    echo "unsetting $stoa_name=$stoa_value, which corrupts messages (ofiwg/libfabric#12773)" >&2
    unset "$stoa_name"
  fi
done
unset stoa_name stoa_value

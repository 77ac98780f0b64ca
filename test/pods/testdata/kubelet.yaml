apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
podLogsDir: "${WORK}/logs/pods"
volumePluginDir: /var/lib/kubelet/volume-plugins
resolvConf: ""
enableServer: false
address: 127.0.0.1
readOnlyPort: 10255 # For the counts of probes.
healthzPort: 0
makeIPTablesUtilChains: false

# The cgroups are the host's, so none is created and no limit is enforced.
featureGates:
  KubeletInUserNamespace: true
cgroupsPerQOS: false
enforceNodeAllocatable: []
localStorageCapacityIsolation: false

# So are the disk and the memory: however full they are, keep the pods and the images.
failSwapOn: false
evictionHard:
  memory.available: "0%"
imageGCHighThresholdPercent: 100

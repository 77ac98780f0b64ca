# Places for the cases of ownerID, in the kinds whose other samples leave it to the controller.
- {kind: ClusterHelmRelease, spec: &owned {ownerID: abcdefghijklmnop}}
- {kind: ClusterSecretSync, spec: *owned}
- {kind: KubeconfigExport, spec: *owned}
- {kind: OpenCHAMIMachine, spec: *owned}
- {kind: OpenNebulaCluster, spec: *owned}
- {kind: OpenNebulaMachine, spec: *owned}

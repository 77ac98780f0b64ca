package integration_test

import "testing"

func TestSchemaOfTemplateSettings(t *testing.T) {
	t.Parallel()
	const ref = "{name: a, key: b}"
	edits := map[string]string{
		"patches: [{name: a, id: 500-x, labels: {a: b}, valueFrom: {secretKeyRef: " + ref + "}}]":    accepted,
		"patches: [{name: a, valueFrom: {}}]":                                                        "exactly one of",
		"patches: [{name: a, valueFrom: {secretKeyRef: " + ref + ", configMapKeyRef: " + ref + "}}]": "exactly one of",
		"patches: [{name: a, valueFrom: {configMapKeyRef: {name: a}}}]":                              "key: Required",
		"patches: [{name: a, id: x, weight: 5, inline: {}}]":                                         "takes no weight",
		"manifests: [{name: a, inline: text}]":                                                       "mode: Required",
		"manifests: [{name: a, mode: once, inline: text}]":                                           "one-time",
		"healthChecks: [{name: a, job: {}, interval: 4s}]":                                           "5s or more",
		"healthChecks: [{name: a, job: {}, id: a_b}]":                                                "healthChecks[0].id",
		"features: {backupConfiguration: {interval: 1d}}":                                            "such as 6h",
		"workerSets: [{name: a, deleteStrategy: {rolling: {maxParallelism: 0}}}]":                    "maxParallelism",
		"workerSets: [{name: a, upgradeStrategy: {rolling: {}}}]":                                    "maxParallelism",
		"workerSets: [{name: a, updateStrategy: {type: Unset, rolling: {maxParallelism: 2}}}]":       "needs the type Rolling",
		"workerSets: [{name: a, omniName: control-planes}]":                                          "control plane's set",
		"controlPlaneSet: {deleteStrategy: {type: Rolling}}":                                         "unknown field",
		"omniConfig: {locked: true}":                                                                 "cannot lock",
		"registryMirrors: [{registry: '*', endpoints: ['http://[::1]:5000/v2/a']}]":                  accepted,
		"registryMirrors: [{registry: 'https://docker.io', endpoints: ['https://a']}]":               "registry",
		"registryMirrors: [{registry: a, endpoints: ['https://u:p@a']}]":                             "endpoints",
		"registryMirrors: [{registry: a, endpoints: []}]":                                            "endpoints",
		"oidc: {issuerURL: 'http://dex', clientID: a}":                                               "issuerURL",
	}
	expectEdits(t, stored(t, "OmniControlPlane", controlPlaneSpec), "spec: {%s}", edits)
	expectEdits(t, stored(t, "OmniControlPlaneTemplate", "template: {spec: {"+settingsSpec+"}}"), "spec: {template: {spec: {%s}}}", edits)
}

func TestSchemaKeepsDiskEncryption(t *testing.T) {
	t.Parallel()
	const refusal, on = "diskEncryption cannot change", "{diskEncryption: true}"
	for spec, edits := range map[string]map[string]string{
		controlPlaneSpec:                  {on: accepted},
		claimedSpec:                       {on: refusal, "{diskEncryption: false}": accepted},
		claimedSpec + ", features: " + on: {"null": refusal, "{diskEncryption: false}": refusal, "{enableWorkloadProxy: true}": accepted},
	} {
		expectEdits(t, stored(t, "OmniControlPlane", spec), "spec: {features: %s}", edits)
	}
}

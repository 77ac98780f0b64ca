package integration_test

import (
	"fmt"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

const (
	accepted         = ""
	settingsSpec     = "connectionRef: {name: omni}, talos: {version: v1.12.6}"
	controlPlaneSpec = settingsSpec + ", version: v1.34.3, machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: T, name: t}}}"
	claimedSpec      = controlPlaneSpec + ", ownerID: abcdefghijklmnop, omniClusterName: a"
)

// stored creates an object that no controller acts on: it belongs to no Cluster, and names no Secret that exists.
func stored(t *testing.T, kind, spec string) *unstructured.Unstructured {
	t.Helper()
	version := controlplanev1.GroupVersion
	if strings.HasPrefix(kind, bootstrapv1.OmniConfigKind) {
		version = bootstrapv1.GroupVersion
	}
	obj := &unstructured.Unstructured{}
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: x}, spec: {%s}}", version, kind, env.Namespace(t), spec)
	omnitest.Must(t, yaml.Unmarshal([]byte(manifest), obj))
	omnitest.Must(t, env.Client.Create(t.Context(), obj, client.FieldValidation("Strict")))
	return obj
}

// expectEdits tries each edit, placed at the format's %s, and stores none.
func expectEdits(t *testing.T, obj *unstructured.Unstructured, format string, edits map[string]string) {
	t.Helper()
	for edit, refusal := range edits {
		err := env.Client.Patch(t.Context(), obj.DeepCopy(), mergePatch(t, fmt.Sprintf(format, edit)), client.DryRunAll, client.FieldValidation("Strict"))
		expectRefusal(t, obj.GetKind()+" with "+edit, err, refusal)
	}
}

func expectRefusal(t *testing.T, what string, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == accepted) || (err != nil && !strings.Contains(err.Error(), refusal)) {
		t.Errorf("%s: got %v, want %q", what, err, refusal)
	}
}

func TestSchemaOfConnection(t *testing.T) {
	t.Parallel()
	expectEdits(t, stored(t, "OmniConnection", "endpoint: 'https://omni.invalid', secretRef: {name: none}"), "spec: {%s}", map[string]string{
		"endpoint: 'grpc://omni.invalid:8080'":  accepted,
		"endpoint: 'http://[::1]/a@b'":          accepted,
		"endpoint: omni.invalid":                "must be a URL",
		"endpoint: 'omni.invalid:443'":          "must be a URL",
		"endpoint: 'ftp://omni.invalid'":        "must be a URL",
		"endpoint: 'https://'":                  "must be a URL",
		"endpoint: 'https://u:p@omni.invalid/'": "must not hold credentials",
		"ca: ''":                                accepted,
		"secretRef: null":                       "Required",
		"secretRef: {name: Omni}":               "secretRef.name",
		"secretRef: {key: a/b}":                 "secretRef.key",
	})
}

func TestSchemaOfMachineSettings(t *testing.T) {
	t.Parallel()
	edits := map[string]string{
		"patches: [{name: a, inline: {machine: {}}}, {name: b, inline: [{}]}, {name: c, inline: text, weight: 898}]": accepted,
		"patches: [{name: a, inline: {}}, {name: a, inline: {}}]":                                                    "Duplicate",
		"patches: [{name: a}]":                                   "at least 2 properties",
		"patches: [{name: a.b, inline: {}}]":                     "name",
		"patches: [{name: a, inline: {}, weight: 899}]":          "898",
		"patches: [{name: a, inline: {}, file: patch.yaml}]":     "unknown field",
		"systemExtensions: [], kernelArgs: ['console=ttyS0', a]": accepted,
		"systemExtensions: [a, a]":                               "Duplicate",
		`kernelArgs: ["a\nb"]`:                                   "kernelArgs",
		"install: {disk: /dev/disk/by-id/a}":                     accepted,
		"install: {disk: vda}":                                   "install.disk",
	}
	expectEdits(t, stored(t, "OmniConfig", ""), "spec: {%s}", edits)
	expectEdits(t, stored(t, "OmniConfigTemplate", "template: {}"), "spec: {template: {spec: {%s}}}", edits)
	expectEdits(t, stored(t, "OmniControlPlane", controlPlaneSpec), "spec: {omniConfig: {%s}}", edits)
}

func TestSchemaKeepsTheInstallDiskOfAMachine(t *testing.T) {
	t.Parallel()
	const refusal = "spec.install.disk cannot change"
	for spec, edits := range map[string]map[string]string{
		"install: {disk: /dev/vda}": {"{kernelArgs: [a]}": accepted, "{install: {disk: /dev/vdb}}": refusal, "{install: null}": refusal, "null": refusal},
		"":                          {"{kernelArgs: [a]}": accepted, "{install: {disk: /dev/vdb}}": refusal, "null": accepted},
	} {
		config := stored(t, "OmniConfig", spec)
		expectEdits(t, config, "spec: %s", map[string]string{"{install: {disk: /dev/vdb}}": accepted})
		omnitest.Must(t, env.Client.Status().Patch(t.Context(), config, mergePatch(t, "status: {machine: {id: a}}")))
		expectEdits(t, config, "spec: %s", edits)
	}
}

func TestSchemaOfClusterSettings(t *testing.T) {
	t.Parallel()
	const duration = "must be a duration from 10s to 24h"
	edits := map[string]string{
		"talos: {version: v1.13.0-beta.1}":  accepted,
		"talos: {version: 1.13.0}":          "such as v1.13.2",
		"talos: {version: v1.13}":           "such as v1.13.2",
		"talos: null":                       "Required",
		"connectionRef: null":               "Required",
		"syncInterval: 10s":                 accepted,
		"syncInterval: 24h0m0s":             accepted,
		"syncInterval: 9s":                  duration,
		"syncInterval: 24h1s":               duration,
		"syncInterval: 1d":                  duration,
		"syncInterval: -5m":                 duration,
		"rollout: {maxSurge: 2}":            "maxSurge",
		"kubeconfig: {lifetimeSeconds: 30}": accepted,
		"kubeconfig: {lifetimeSeconds: 29}": "lifetimeSeconds",
		"wipeTimeoutSeconds: 0":             "wipeTimeoutSeconds",
	}
	expectEdits(t, stored(t, "OmniControlPlane", controlPlaneSpec), "spec: {%s}", edits)
	expectEdits(t, stored(t, "OmniControlPlaneTemplate", "template: {spec: {"+settingsSpec+"}}"), "spec: {template: {spec: {%s}}}", edits)
}

func TestSchemaOfControlPlane(t *testing.T) {
	t.Parallel()
	const odd, version = "etcd needs an odd number", "such as v1.35.0"
	expectEdits(t, stored(t, "OmniControlPlane", controlPlaneSpec), "spec: {%s}", map[string]string{
		"replicas: 9":                         accepted,
		"replicas: null":                      accepted,
		"replicas: 0":                         odd,
		"replicas: 2":                         odd,
		"replicas: -1":                        odd,
		"replicas: 11":                        odd,
		"version: v1.35.0-rc.1":               accepted,
		"version: 1.35.0":                     version,
		"version: v1.35":                      version,
		"version: v1.035.0":                   version,
		`version: "v1.35.0\n"`:                version,
		"rollout: {maxSurge: 0}":              "needs at least 3 replicas",
		"rollout: {maxSurge: 0}, replicas: 3": accepted,
		"connectionRef: {name: other}":        accepted,
		"omniClusterName: a_b-C":              accepted,
		"omniClusterName: a.b":                "omniClusterName",
		"ownerID: abcdefghijklmnop":           "ownerID needs omniClusterName",
	})
	expectEdits(t, stored(t, "OmniControlPlane", claimedSpec), "spec: {%s}", map[string]string{
		"version: v1.35.0, talos: {version: v1.13.0}": accepted,
		"ownerID: null":                "ownerID cannot be changed or removed",
		"ownerID: ponmlkjihgfedcba":    "ownerID cannot be changed or removed",
		"omniClusterName: b":           "omniClusterName cannot change",
		"omniClusterName: null":        "omniClusterName cannot change",
		"connectionRef: {name: other}": "connectionRef cannot change",
	})
	expectEdits(t, stored(t, "OmniControlPlane", claimedSpec+", controlPlaneEndpoint: {host: a, port: 1}"), "spec: {%s}", map[string]string{
		"replicas: 3":               accepted,
		"version: v1.35.0":          accepted,
		"talos: {version: v1.13.0}": accepted,
	})
}

func TestSchemaHoldsThroughTheScaleSubresource(t *testing.T) {
	t.Parallel()
	controlPlane := &controlplanev1.OmniControlPlane{}
	key := client.ObjectKeyFromObject(stored(t, "OmniControlPlane", claimedSpec+", replicas: 3, rollout: {maxSurge: 0}"))
	omnitest.Must(t, env.Client.Get(t.Context(), key, controlPlane))
	for replicas, refusal := range map[int32]string{0: "odd number", 1: "needs at least 3 replicas", 4: "odd number", 5: accepted} {
		scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
		err := env.Client.SubResource("scale").Update(t.Context(), controlPlane, client.WithSubResourceBody(scale))
		expectRefusal(t, fmt.Sprint("scaling to ", replicas), err, refusal)
	}
	omnitest.Must(t, env.Client.Get(t.Context(), key, controlPlane))
	if got := *controlPlane.Spec.Replicas; got != 5 {
		t.Errorf("got %d replicas, want 5", got)
	}
}

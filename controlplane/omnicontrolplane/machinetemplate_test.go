package omnicontrolplane

import (
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

func newControlPlane() *controlplanev1.OmniControlPlane {
	controlPlane := &controlplanev1.OmniControlPlane{}
	controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: "example.com", Kind: "T", Name: "a"}
	inline := &apiextensionsv1.JSON{Raw: []byte(`{"machine":{}}`)}
	controlPlane.Spec.OmniConfig.Patches = []bootstrapv1.Patch{{Name: "a", Inline: inline}, {Name: "b", Inline: inline}}
	return controlPlane
}

// If this fails, a new release would replace every control-plane machine.
func TestConfigDigestIsAStoredFormat(t *testing.T) {
	if got, want := madeFrom(newControlPlane())[madeFromConfigAnnotation], "v1:7dcc5cd1f860f1ab"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOutdated(t *testing.T) {
	type spec = controlplanev1.OmniControlPlaneSpec
	now := time.Unix(1_800_000_000, 0)
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
		CreationTimestamp: metav1.NewTime(now.Add(-time.Hour)), Annotations: madeFrom(newControlPlane()),
	}}
	rolloutIn := func(d time.Duration) func(*spec) {
		return func(s *spec) { s.Rollout.After = metav1.NewTime(now.Add(d)) }
	}
	for why, test := range map[string]struct {
		change func(*spec)
		want   string
	}{
		"cluster-wide settings apply in place": {func(s *spec) { s.KernelArgs, s.Version = []string{"a"}, "v1.35.0" }, ""},
		"another join token":                   {func(s *spec) { s.OmniConfig.JoinTokenSecretRef.Name = "a" }, ""},
		"reordered patches":                    {func(s *spec) { slices.Reverse(s.OmniConfig.Patches) }, ""},
		"a patch's weight":                     {func(s *spec) { s.OmniConfig.Patches[0].Weight = 1 }, "spec.omniConfig"},
		"no extensions, not inherited ones":    {func(s *spec) { s.OmniConfig.SystemExtensions = []string{} }, "spec.omniConfig"},
		"another template":                     {func(s *spec) { s.MachineTemplate.Spec.InfrastructureRef.Name = "b" }, "not from T.example.com/b"},
		"a rollout that is due":                {rolloutIn(0), "spec.rollout.after"},
		"a rollout to come":                    {rolloutIn(time.Second), ""},
		"a rollout that made the machine":      {rolloutIn(-time.Hour), ""},
	} {
		controlPlane := newControlPlane()
		test.change(&controlPlane.Spec)
		if got := outdated(controlPlane, machine, now); (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", why, got, test.want)
		}
	}
	if got := outdated(newControlPlane(), &clusterv1.Machine{}, now); got != "" {
		t.Errorf("a Machine of unknown origin is outdated: %s", got)
	}
}

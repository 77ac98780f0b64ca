package omnicontrolplane

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/upgrade"
)

func sourcesOfKind(kind string) sources {
	return sources{named: sets.New(omnitemplate.Source{Kind: kind, Name: "patch"})}
}

// refusingState is an Omni that answers every create with one error.
type refusingState struct {
	state.State
	answer error
}

func (s refusingState) Create(context.Context, resource.Resource, ...state.CreateOption) error {
	return s.answer
}

func TestAnswersToWritesQuoteNoSecret(t *testing.T) {
	for _, tc := range []struct {
		source  string
		written resource.Resource
		quoted  bool
	}{
		{omnitemplate.SecretKind, omnires.NewConfigPatch("a"), false},
		{omnitemplate.SecretKind, omnires.NewKubernetesManifestGroup("a"), false},
		{omnitemplate.SecretKind, omnires.NewKubernetesHealthCheck("a"), false},
		{omnitemplate.SecretKind, omnires.NewCluster("a"), true},
		{omnitemplate.ConfigMapKind, omnires.NewConfigPatch("a"), true},
	} {
		for _, answer := range []string{"failed to validate: bad value hunter2", "cannot store hunter2"} {
			r := &reconciler{clock: clock.RealClock{}}
			p := &pass{controlPlane: &controlplanev1.OmniControlPlane{}, sources: sourcesOfKind(tc.source)}
			session := &omni.Session{Client: &omni.Client{State: refusingState{answer: errors.New(answer)}}}
			change := omnitemplate.Change{Verb: omnitemplate.Create, Resource: tc.written}
			// The second try is answered from memory.
			for range 2 {
				if err := r.writeOne(t.Context(), p, session, change); err == nil || strings.Contains(err.Error(), "hunter2") != tc.quoted {
					t.Errorf("%s with a %s: got %v", change, tc.source, err)
				}
			}
		}
	}
}

func TestUpgradeErrorsQuoteNoSecret(t *testing.T) {
	kubernetes, talos := omnires.NewKubernetesUpgradeStatus("c"), omnires.NewTalosUpgradeStatus("c")
	kubernetes.TypedSpec().Value.Step, kubernetes.TypedSpec().Value.Error = "step 2", "bad value hunter2"
	talos.TypedSpec().Value.Step, talos.TypedSpec().Value.Error = "step 2", "bad value hunter2"
	for component, status := range map[string]resource.Resource{upgrade.Kubernetes: kubernetes, upgrade.Talos: talos} {
		for kind, quoted := range map[string]bool{omnitemplate.SecretKind: false, omnitemplate.ConfigMapKind: true} {
			got := upgradeStep(oneResource{held: status}, sourcesOfKind(kind), "c", component)
			if !strings.HasPrefix(got, "step 2: ") || strings.Contains(got, "hunter2") != quoted {
				t.Errorf("%s with a %s: got %q", component, kind, got)
			}
		}
	}
}

// oneResource is an Omni that holds nothing else.
type oneResource struct {
	omni.Reader
	held resource.Resource
}

func (o oneResource) Get(resource.Type, resource.ID) resource.Resource { return o.held }

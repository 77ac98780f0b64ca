package schema_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// borrowed matches the insides of Kubernetes' and Cluster API's own types, whose bounds are not ours to set.
var borrowed = regexp.MustCompile(`^(apiVersion|kind|metadata)$|(clusterSelector|namespaceSelector|dedicatedCluster\.topology|[tT]emplate\.metadata|` +
	`nodeGroup\.(matchExpressions|tolerations)\[]|^status\.(conditions|failureDomains)\[])\.|^status\.capacity`)

func TestEveryFieldHasADescriptionAndBounds(t *testing.T) {
	t.Parallel()
	counts := newTally(t)
	for name, k := range loadKinds(t) {
		for _, n := range k.nodes() {
			if n.Description == "" && n.path != "metadata" && !strings.HasSuffix(n.path, "]") && !strings.HasSuffix(n.path, "}") {
				t.Errorf("%s %s has no description", name, n.path)
			}
			heading := "places of ours"
			if borrowed.MatchString(n.path) {
				heading = "places in upstream's types"
			} else if bound := missingBound(n); bound != "" {
				t.Errorf("%s %s has no %s", name, n.path, bound)
			}
			counts.add(heading, name+n.path)
		}
	}
}

func missingBound(n node) string {
	switch {
	case n.Type == "string" && n.MaxLength == nil && n.Enum == nil && n.Format != "date-time":
		return "maxLength"
	case n.Type == "array" && n.MaxItems == nil:
		return "maxItems"
	case n.AdditionalProperties != nil && n.MaxProperties == nil:
		return "maxProperties"
	case !n.within("spec") || len(n.XValidations) > 0:
		return ""
	case n.Type == "integer" && n.Minimum == nil:
		return "minimum"
	case n.XIntOrString, n.Type == "integer" && n.Maximum == nil && n.Format != "int32":
		return "maximum"
	default:
		return ""
	}
}

// An instance is pinned to a digest of these parts of its plan. The API server fills in defaults whenever it reads a
// stored plan, so a new one would change the digest, and stop every instance with PlanChanged.
func TestNoDefaultChangesTheDigestOfAStoredPlan(t *testing.T) {
	t.Parallel()
	nodes := loadKinds(t)["ServicePlan"].nodes()
	for _, part := range []string{"spec.services", "spec.placement", "spec.secrets"} {
		if !slices.ContainsFunc(nodes, func(n node) bool { return n.path == part }) {
			t.Errorf("a ServicePlan has no %s", part)
		}
		for _, n := range nodes {
			if n.within(part) && n.Default != nil {
				t.Errorf("%s has a default; let the code that reads it supply one", n.path)
			}
		}
	}
}

func TestRulesHoldThroughTheScaleSubresource(t *testing.T) {
	t.Parallel()
	kinds := loadKinds(t)
	k := kinds[controlplanev1.OmniControlPlaneKind]
	spec := merged(loadSamples(t, kinds)[k.Kind][0].Spec, document{"replicas": 3, "rollout": document{"maxSurge": 0}})
	obj := objectOf(k, env.Namespace(t), document{"spec": spec})
	must(t, env.Client.Create(t.Context(), obj))
	controlPlane := as[controlplanev1.OmniControlPlane](t, obj)
	for replicas, want := range map[int32]string{0: "odd number", 1: "needs at least 3 replicas", 4: "odd number", 5: ""} {
		scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
		err := env.Client.SubResource("scale").Update(t.Context(), controlPlane, client.WithSubResourceBody(scale))
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("scaling to %d: got %v, want %q", replicas, err, want)
		}
	}
	must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), controlPlane))
	if got := *controlPlane.Spec.Replicas; got != 5 {
		t.Errorf("got %d replicas, want 5", got)
	}
}

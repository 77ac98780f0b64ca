package lifecycle

import (
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/profile"
)

func TestScaling(t *testing.T) {
	to := func(group string, n int32) ScaleRequest { return ScaleRequest{Group: group, Count: &n} }
	ha := func(s *subject) { _ = s.family.profile.ResizeControlPlane(&s.cluster.Spec.Topology, "ha", nil) }
	biggerHA := func(s *subject) { s.family.profile.ControlPlane.Flavours[1].Defaults["memory"] = profile.Text("8Gi") }
	overridden := func(s *subject) {
		gpuEntry(s).Variables.Overrides = []clusterv1.ClusterVariable{{Name: "memory"}}
		gpuEntry(s).Variables.Overrides[0].Value.Raw = profile.Text("32Gi")
	}
	flux := func(s *subject) { s.cluster.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "clusters"} }
	onlyApps := func(s *subject) { gpuEntry(s).Replicas = count(0) }
	for name, c := range map[string]struct {
		given   []alteration
		request ScaleRequest
		want    outcome
	}{
		"up":               {nil, to("apps", 5), outcome{says: "from 3 to 5 machines", has: "name: apps replicas: 5"}},
		"down":             {nil, to("apps", 1), outcome{says: "loses 2 machines", destructive: true, has: "name: apps replicas: 1"}},
		"as it is":         {nil, to("apps", 3), outcome{says: "Keep node group apps", unchanged: true}},
		"the last workers": {[]alteration{onlyApps}, to("apps", 0), outcome{says: "nowhere to run", destructive: true, has: "name: apps replicas: 0"}},
		"owned by Flux":    {[]alteration{flux}, to("apps", 4), outcome{says: "Flux applies web", lacks: "fluxcd"}},
		"negative":         {nil, to("apps", -1), outcome{reason: Invalid, field: "count"}},
		"too many":         {nil, to("apps", 1<<30), outcome{reason: Invalid, field: "count", says: "takes a count from"}},
		"nothing asked":    {nil, ScaleRequest{Group: "apps"}, outcome{reason: Invalid, field: "count"}},
		"mistyped group":   {nil, to("app", 1), outcome{reason: NotFound, field: "group", valid: []string{ControlPlane, "apps", "gpu"}}},

		"another flavour":      {nil, ScaleRequest{Group: "apps", Flavour: "medium"}, outcome{says: "replaced", destructive: true, has: "class: medium name: apps replicas: 3"}},
		"mistyped flavour":     {nil, ScaleRequest{Group: "apps", Flavour: "huge"}, outcome{reason: Invalid, field: "flavour", valid: []string{"small", "medium", "large"}}},
		"an override it locks": {[]alteration{overridden}, ScaleRequest{Group: "gpu", Flavour: "small"}, outcome{reason: Invalid, field: "inputs.memory"}},

		"autoscaled":              {[]alteration{gpuAutoscaled}, to("gpu", 2), outcome{reason: Conflict, says: "autoscaler"}},
		"autoscaled, new flavour": {[]alteration{gpuAutoscaled}, ScaleRequest{Group: "gpu", Flavour: "small"}, outcome{destructive: true, has: "class: small name: gpu", lacks: "gpu replicas"}},
		"held, and not behind":    {[]alteration{gpuHeld}, to("gpu", 2), outcome{has: "name: gpu replicas: 2"}},
		"held and behind":         {[]alteration{gpuHeld, gpuBehind}, to("gpu", 0), outcome{reason: Conflict, says: "release it first"}},

		"control plane, fixed count": {nil, to(ControlPlane, 3), outcome{reason: Invalid, field: "count", says: "flavours that allow it: ha"}},
		"control plane, even":        {nil, to(ControlPlane, 2), outcome{reason: Invalid, field: "count", valid: etcdSizes}},
		"control plane to ha":        {nil, ScaleRequest{Group: ControlPlane, Flavour: "ha"}, outcome{says: "to 3 of ha", has: "controlPlane: replicas: 3"}},
		"control plane, other size":  {[]alteration{biggerHA}, ScaleRequest{Group: ControlPlane, Flavour: "ha"}, outcome{says: "replaced", destructive: true}},
		"control plane from ha":      {[]alteration{ha}, ScaleRequest{Group: ControlPlane, Flavour: "standalone"}, outcome{says: "loses the cluster", destructive: true, has: "value: standalone"}},
		"control plane as it is":     {[]alteration{ha}, ScaleRequest{Group: ControlPlane, Flavour: "ha"}, outcome{unchanged: true}},
		"another's class":            {[]alteration{foreignClass}, to(ControlPlane, 5), outcome{has: "controlPlane: replicas: 5"}},

		"plain group":            {[]alteration{plain}, to("web-apps", 4), outcome{has: "kind: MachineDeployment"}},
		"plain, no flavours":     {[]alteration{plain}, ScaleRequest{Group: "web-apps", Flavour: "small"}, outcome{reason: Invalid, field: "flavour", says: "no topology"}},
		"plain, autoscaled":      {[]alteration{plain, gpuAutoscaled}, to("web-gpu", 2), outcome{reason: Conflict, says: "autoscaler"}},
		"plain, behind, grows":   {[]alteration{plain, gpuBehind}, to("web-gpu", 2), outcome{reason: Conflict, says: "release it first"}},
		"plain, behind, shrinks": {[]alteration{plain, gpuBehind}, to("web-gpu", 0), outcome{destructive: true, has: "replicas: 0"}},
		"plain control plane":    {[]alteration{plain}, to(ControlPlane, 3), outcome{has: "kind: OmniControlPlane"}},
		"plain kubeadm":          {[]alteration{plain, kubeadm}, to(ControlPlane, 3), outcome{reason: Invalid, says: "edit KubeadmControlPlane web"}},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := web(t, c.given...).scale(c.request)
			c.want.check(t, change, err)
		})
	}
}

func TestDeletingANodeGroup(t *testing.T) {
	protected := func(s *subject) { s.cluster.Labels = map[string]string{controlplanev1.ProtectedLabel: "true"} }
	exempt := func(s *subject) { s.deployments[1].Labels[controlplanev1.ProtectedLabel] = "false" }
	onlyApps := func(s *subject) {
		s.cluster.Spec.Topology.Workers.MachineDeployments = s.cluster.Spec.Topology.Workers.MachineDeployments[:1]
	}
	for name, c := range map[string]struct {
		given []alteration
		group string
		want  outcome
	}{
		"one of two":        {nil, "gpu", outcome{says: "It has 1 machine.", destructive: true, has: "name: apps", lacks: "gpu"}},
		"the last":          {[]alteration{onlyApps}, "apps", outcome{says: "nowhere to run", destructive: true, lacks: "workers"}},
		"already leaving":   {[]alteration{onlyApps}, "gpu", outcome{says: "being deleted already", unchanged: true}},
		"mistyped":          {[]alteration{onlyApps}, "gpus", outcome{reason: NotFound, field: "group", valid: []string{"apps"}}},
		"the control plane": {nil, ControlPlane, outcome{reason: Invalid, field: "group", valid: []string{"apps", "gpu"}}},
		"protected":         {[]alteration{protected}, "gpu", outcome{reason: Conflict, says: "kubectl label"}},
		"exempt":            {[]alteration{protected, exempt}, "gpu", outcome{destructive: true, has: controlplanev1.ProtectedLabel}},
		"plain":             {[]alteration{plain}, "web-gpu", outcome{says: "templates stay", destructive: true, lacks: "kind"}},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := web(t, c.given...).deleteNodeGroup(c.group)
			c.want.check(t, change, err)
		})
	}
}

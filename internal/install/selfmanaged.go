package install

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
)

const (
	podUID            = "POD_UID"
	controlPlaneTaint = "node-role.kubernetes.io/control-plane"
)

// SelfManaged returns the plan for a cluster that manages itself. A manager that finds its own Pod, by POD_UID, in a
// workload cluster sends Omni's token straight to the API server, which refuses it. And the cluster may have no workers.
func (p Plan) SelfManaged() (Plan, error) {
	p = p.clone()
	p.NoPodUID = true
	for i := range p.Providers {
		if err := p.addPatchesFor(&p.Providers[i], removePodUID, tolerateControlPlane); err != nil {
			return Plan{}, fmt.Errorf("%s: %w", p.Providers[i], err)
		}
	}
	return p, nil
}

// A fix returns the RFC 6902 operations that a Deployment needs, as YAML, or "".
type fix func(appsv1.Deployment) string

func (p Plan) addPatchesFor(provider *Provider, fixes ...fix) error {
	workloads, err := p.workloads(*provider)
	if err != nil {
		return err
	}
	deployments, err := deploymentsIn(workloads)
	if err != nil {
		return err
	}
	return addPatches(&provider.Spec, patchesFor(deployments, fixes...)...)
}

func patchesFor(deployments []appsv1.Deployment, fixes ...fix) []*operatorv1.Patch {
	var patches []*operatorv1.Patch
	for _, deployment := range deployments {
		for _, fix := range fixes {
			if operations := fix(deployment); operations != "" {
				patches = append(patches, &operatorv1.Patch{Patch: operations, Target: &operatorv1.PatchSelector{Kind: kindDeployment, Name: deployment.Name}})
			}
		}
	}
	return patches
}

// removePodUID tests each position first, so that a version which has another variable there is not installed without it.
func removePodUID(deployment appsv1.Deployment) string {
	var operations strings.Builder
	for c, container := range deployment.Spec.Template.Spec.Containers {
		for e, variable := range slices.Backward(container.Env) {
			if variable.Name == podUID && (variable.Value != "" || variable.ValueFrom != nil) {
				path := fmt.Sprintf("/spec/template/spec/containers/%d/env/%d", c, e)
				fmt.Fprintf(&operations, "- op: test\n  path: %s/name\n  value: %s\n- op: remove\n  path: %[1]s\n", path, podUID)
			}
		}
	}
	return operations.String()
}

func hasPodUID(deployment appsv1.Deployment) bool { return removePodUID(deployment) != "" }

func tolerateControlPlane(deployment appsv1.Deployment) string {
	const toleration = "{key: " + controlPlaneTaint + ", operator: Exists, effect: NoSchedule}"
	switch tolerations := deployment.Spec.Template.Spec.Tolerations; {
	case slices.ContainsFunc(tolerations, coversControlPlane):
		return ""
	case len(tolerations) == 0:
		return "- op: add\n  path: /spec/template/spec/tolerations\n  value: [" + toleration + "]\n"
	default:
		return "- op: add\n  path: /spec/template/spec/tolerations/-\n  value: " + toleration + "\n"
	}
}

func coversControlPlane(t corev1.Toleration) bool {
	exists := t.Operator == corev1.TolerationOpExists
	return (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) &&
		(t.Key == controlPlaneTaint && (exists || t.Value == "") || t.Key == "" && exists)
}

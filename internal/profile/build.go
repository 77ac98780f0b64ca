package profile

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

// Build returns the family's templates and, last, its ClusterClass. An empty namespace is left out.
// The same profile always gives the same objects.
func (p *Profile) Build(ctx context.Context, namespace string) ([]*unstructured.Unstructured, error) {
	// Site settings may have changed since the profile was read.
	faults := p.settle()
	if len(faults) == 0 {
		faults = p.checkTemplates(ctx)
	}
	if err := faults.err(); err != nil {
		return nil, fmt.Errorf("the family %s: %w", p.Family, err)
	}
	var objects []*unstructured.Unstructured
	for _, t := range p.templates() {
		objects = append(objects, t.object(binding{p, t}.baseSpec()))
	}
	class, err := runtime.DefaultUnstructuredConverter.ToUnstructured(p.class())
	if err != nil {
		return nil, err
	}
	objects = append(objects, &unstructured.Unstructured{Object: class})
	for _, object := range objects {
		object.SetNamespace(namespace)
		object.SetLabels(map[string]string{Label: p.Family})
	}
	return objects, nil
}

// Manifests returns what Build does, as YAML documents.
func (p *Profile) Manifests(ctx context.Context, namespace string) ([]byte, error) {
	objects, err := p.Build(ctx, namespace)
	if err != nil {
		return nil, err
	}
	documents := make([][]byte, len(objects))
	for i, object := range objects {
		if documents[i], err = yaml.Marshal(object); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

func (t template) object(spec map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"template": map[string]any{"spec": spec}}}}
	object.SetGroupVersionKind(t.kind)
	object.SetName(t.name)
	return object
}

// class has no kubernetesVersions. With them, Cluster API would refuse to drop a version that is in use, and would upgrade
// a control plane by several minor versions ahead of its workers, which Omni cannot do.
func (p *Profile) class() *clusterv1.ClusterClass {
	class := &clusterv1.ClusterClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterClassKind},
		ObjectMeta: metav1.ObjectMeta{Name: p.Family, Annotations: p.rules()},
		Spec: clusterv1.ClusterClassSpec{
			Infrastructure: clusterv1.InfrastructureClass{TemplateRef: p.clusterTemplate().reference()},
			ControlPlane: clusterv1.ControlPlaneClass{
				TemplateRef:           p.controlPlaneTemplate().reference(),
				MachineInfrastructure: clusterv1.ControlPlaneClassMachineInfrastructureTemplate{TemplateRef: p.controlPlaneMachineTemplate().reference()},
			},
			Variables: p.variables(),
			Patches:   p.patches(),
		},
	}
	// clusterctl would read "${" as a variable and "$$" as one sign.
	class.Annotations[Annotation] = strings.NewReplacer("${", `\u0024{`, "$$", `\u0024\u0024`).Replace(string(encode(p)))
	if h := p.ControlPlane.HealthCheck; h != nil {
		check := p.healthCheck(h)
		class.Spec.ControlPlane.HealthCheck = clusterv1.ControlPlaneClassHealthCheck{
			Checks: clusterv1.ControlPlaneClassHealthCheckChecks(check.Checks),
			Remediation: clusterv1.ControlPlaneClassHealthCheckRemediation{
				TriggerIf:   clusterv1.ControlPlaneClassHealthCheckRemediationTriggerIf(check.Remediation.TriggerIf),
				TemplateRef: check.Remediation.TemplateRef,
			},
		}
	}
	for i := range p.NodeGroups.Flavours {
		class.Spec.Workers.MachineDeployments = append(class.Spec.Workers.MachineDeployments, p.nodeGroupClass(i))
	}
	return class
}

func (p *Profile) nodeGroupClass(index int) clusterv1.MachineDeploymentClass {
	machine, config := p.nodeGroupTemplates(index)
	class := clusterv1.MachineDeploymentClass{
		Class: machine.flavour.Name,
		// Omni's upgrade waits for every node, so broken workers must be replaceable during one.
		Metadata: clusterv1.ObjectMeta{Annotations: map[string]string{
			clusterv1.MachineSetSkipPreflightChecksAnnotation: string(clusterv1.MachineSetPreflightCheckControlPlaneIsStable),
		}},
		Bootstrap:      clusterv1.MachineDeploymentClassBootstrapTemplate{TemplateRef: config.reference()},
		Infrastructure: clusterv1.MachineDeploymentClassInfrastructureTemplate{TemplateRef: machine.reference()},
	}
	if h := p.NodeGroups.HealthCheck; h != nil {
		class.HealthCheck = p.healthCheck(h)
	}
	if p.Infrastructure != OpenNebula {
		// A replacement takes the host that its predecessor frees, so no spare is needed.
		class.Rollout.Strategy = clusterv1.MachineDeploymentClassRolloutStrategy{
			Type: clusterv1.RollingUpdateMachineDeploymentStrategyType,
			RollingUpdate: clusterv1.MachineDeploymentClassRolloutStrategyRollingUpdate{
				MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1)),
			},
		}
	}
	return class
}

func (p *Profile) healthCheck(h *HealthCheck) clusterv1.MachineDeploymentClassHealthCheck {
	var check clusterv1.MachineDeploymentClassHealthCheck
	// A host that still answers is not wiped for being unready: that may be its CNI's fault.
	statuses := []corev1.ConditionStatus{corev1.ConditionUnknown}
	if p.Infrastructure == OpenNebula {
		statuses = append(statuses, corev1.ConditionFalse)
	}
	for _, status := range statuses {
		check.Checks.UnhealthyNodeConditions = append(check.Checks.UnhealthyNodeConditions,
			clusterv1.UnhealthyNodeCondition{Type: corev1.NodeReady, Status: status, TimeoutSeconds: new(h.NotReadySeconds)})
	}
	check.Checks.NodeStartupTimeoutSeconds = new(h.StartupSeconds)
	check.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = h.MaxUnhealthy
	if p.Infrastructure == OpenCHAMI {
		check.Remediation.TemplateRef = clusterv1.MachineHealthCheckRemediationTemplateReference(p.remediationTemplate().reference())
	}
	return check
}

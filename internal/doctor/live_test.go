package doctor

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/testenv"
)

func TestManagementCluster(t *testing.T) {
	r := newRig(t, startOmni(t))
	env, err := testenv.Start(t.Context(), infrav1.AddToScheme)
	r.must(err)
	t.Cleanup(func() { r.must(env.Stop()) })
	namespace := env.Namespace(t)
	for _, document := range r.documents() {
		object := &unstructured.Unstructured{}
		r.must(object.UnmarshalJSON(document.JSON))
		object.SetNamespace(namespace)
		r.must(env.Client.Create(t.Context(), object))
	}
	run := func(namespace string) *Report {
		objects, err := FromCluster(t.Context(), env.Client, namespace)
		r.must(err)
		return r.runOn(objects)
	}
	r.limit("VM", 0, "VMS", 3)
	r.Expect(run("default").Results).To(BeEmpty())
	expectFindings(r.WithT, run(namespace), "fail quota: .*5 needed")

	// Of these, only the two members that have a VM are no longer needed.
	for name, c := range map[string]struct{ label, providerID string }{
		"member": {clusterv1.MachineControlPlaneLabel, "one://1"}, "worker": {clusterv1.MachineDeploymentNameLabel, "one://2"},
		"pending": {clusterv1.MachineControlPlaneLabel, ""}, "single": {"none", ""},
	} {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{c.label: "prod-md"}}
		own := &infrav1.OpenNebulaMachine{ObjectMeta: meta}
		own.Spec.Template, own.Spec.ProviderID = &infrav1.OpenNebulaReference{Name: "talos-base"}, c.providerID
		r.must(env.Client.Create(t.Context(), own))
		r.must(env.Client.Create(t.Context(), &clusterv1.Machine{ObjectMeta: meta, Spec: clusterv1.MachineSpec{
			ClusterName: "prod", ProviderID: c.providerID, Bootstrap: clusterv1.Bootstrap{DataSecretName: new("join")},
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: oneMachineKind.Kind, Name: name},
		}}))
	}
	expectFindings(r.WithT, run(""), "fail quota: .*4 needed, and 2 more")

	r.limit("VM", 0, "VMS", 100)
	manager := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "core", Labels: map[string]string{clusterv1.ProviderNameLabel: "cluster-api"}}}
	manager.Spec.Selector, manager.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: manager.Labels}, manager.Labels
	manager.Spec.Template.Spec.Containers = []corev1.Container{{Name: "manager", Image: "core", Env: []corev1.EnvVar{{Name: "POD_UID", ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"},
	}}}}}
	r.must(env.Client.Create(t.Context(), manager))
	r.Expect(run("").Results).NotTo(ContainElement(HaveField("Check", PodUIDCheck)), "POD_UID does no harm to other clusters")

	r.must(env.Client.Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "node", Annotations: map[string]string{clusterv1.MachineAnnotation: "member"}}, Spec: corev1.NodeSpec{ProviderID: "one://1"},
	}))
	expectFindings(r.WithT, run(""), "fail pod-uid: .*/core has POD_UID.* => kubectl -n test-.* set env deployment/core POD_UID-")
	manager.Spec.Template.Spec.Containers[0].Env = nil
	r.must(env.Client.Update(t.Context(), manager))
	r.Expect(run("").Results).To(ContainElement(And(HaveField("Check", PodUIDCheck), HaveField("Status", Pass))))
}

func TestMissingRightToDocumentsIsAWarning(t *testing.T) {
	r := newRig(t, startOmni(t))
	forbid("DOCUMENT")(r)
	expectFindings(r.WithT, r.run(), `warn rights: .*may not create documents.*DOCUMENT/\* CREATE`)
}

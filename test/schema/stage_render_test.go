package schema_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/cluster-api/controllers/external"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/helm"
	"github.com/omnebula/omnebula/internal/nodepool"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/provenance"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
	"github.com/omnebula/omnebula/internal/serviceplan"
	"github.com/omnebula/omnebula/internal/testoperator"
)

// unrenderable begins what is seen of an object that a renderer refuses, as it may after an unset.
const unrenderable = "cannot be rendered: "

// renders makes a stage of a pure function that a controller calls on every pass.
func renders(effect string, render func(*testing.T, *object) (string, error)) func(*stage) {
	return func(s *stage) {
		s.effect, s.observe = effect, func(obj *object) (string, error) {
			output, err := render(s.t, obj)
			if err != nil {
				output = unrenderable + err.Error()
			}
			return output, nil
		}
	}
}

// stamp returns the object that Cluster API makes from a template, as that object's controller reads it.
func stamp(t *testing.T, template *object) (string, error) {
	made, err := external.GenerateTemplate(&external.GenerateTemplateInput{Template: template, TemplateRef: &corev1.ObjectReference{}, Name: "a", ClusterName: "a"})
	must(t, err)
	typed, err := env.Scheme.New(made.GroupVersionKind())
	must(t, err)
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(made.Object, typed, true)
	return text(typed), err
}

// omniTemplate returns what is written to Omni for a cluster with one control-plane machine and one worker.
func omniTemplate(t *testing.T, obj *object) (string, error) {
	pool := omnitemplate.Pool{Deployment: "workers"}
	member := omnitemplate.Node{ID: "10000000-0000-4000-8000-000000000001", Machine: "member", Set: omnitemplate.ControlPlaneSet, ProviderID: "a://1"}
	worker := omnitemplate.Node{ID: "10000000-0000-4000-8000-000000000002", Machine: "worker", Pool: pool, ProviderID: "a://2"}
	cluster := omnitemplate.Cluster{Name: "a", KubernetesVersion: "v1.34.3", CA: certificates()[0], Pools: []omnitemplate.Pool{pool}, Values: templateValues()}
	cluster.Settings.Talos.Version = "v1.12.6"
	switch obj.GetKind() {
	case controlplanev1.OmniControlPlaneKind:
		spec := as[controlplanev1.OmniControlPlane](t, obj).Spec
		cluster.KubernetesVersion, cluster.Settings, cluster.Adoption, member.Config = spec.Version, spec.ClusterSettings, spec.Adopt, spec.OmniConfig
	case bootstrapv1.OmniConfigKind:
		worker.Config = as[bootstrapv1.OmniConfig](t, obj).Spec
	case infrav1.OmniMachineKind:
		spec := as[infrav1.OmniMachine](t, obj).Spec
		worker.Config = worker.Config.WithHost(spec.SettingsOf(spec.ReservedID))
	}
	worker.Set = pool.Set(cluster.Settings.WorkerSets)
	cluster.Nodes = []omnitemplate.Node{member, worker}
	template, err := omnitemplate.Render(cluster)
	if err != nil {
		return "", err
	}
	resources, err := template.Resources()
	var lines []string
	for _, res := range resources {
		meta := res.Metadata()
		// It holds a digest of the whole OmniConfig, and would show a field that nothing else heeds.
		meta.Annotations().Delete(provenance.Annotation)
		lines = append(lines, fmt.Sprintln(meta.Type(), meta.ID(), meta.Labels().Raw(), meta.Annotations().Raw(), text(res.Spec())))
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), err
}

// takeover returns the objections to adopting the cluster with the UUID "a" and the mark omnebula/v1/0a.
func takeover(t *testing.T, obj *object) (string, error) {
	cluster, id := omnitest.NewCluster("a"), omnires.NewClusterUUID("a")
	cluster.Metadata().Labels().Set(omnitemplate.OwnerLabel, "omnebula/v1/0a")
	id.TypedSpec().Value.Uuid = "a"
	found := as[controlplanev1.OmniControlPlane](t, obj).Spec.Adopt
	_, objections := omnitemplate.Owner{Cluster: "a", Mark: "omnebula/v1/ff"}.Takeover([]resource.Resource{cluster}, inOmni{cluster, id}, *found)
	return text(objections), nil
}

// inOmni is one resource of each of some types.
type inOmni []resource.Resource

func (all inOmni) Get(resourceType resource.Type, _ resource.ID) resource.Resource {
	return all[slices.IndexFunc(all, func(res resource.Resource) bool { return res.Metadata().Type() == resourceType })]
}

func (inOmni) InCluster(resource.Type, string) []resource.Resource { return nil }

// templateValues are the Secrets and ConfigMaps a and b, in which no two values are alike.
func templateValues() omnitemplate.Values {
	values := omnitemplate.Values{}
	for _, kind := range []string{omnitemplate.SecretKind, omnitemplate.ConfigMapKind} {
		for _, name := range []string{"a", "b"} {
			data := map[string]string{"username": name, "password": name}
			for _, n := range []string{"1", "2"} {
				word := strings.ToLower(kind) + name + n
				data["patch"+n] = "machine: {nodeLabels: {a: " + word + "}}"
				data["manifest"+n] = "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + word + "}"
				data["job"+n] = "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a, image: " + word + "}]}}}}"
			}
			values[omnitemplate.Source{Kind: kind, Name: name}] = data
		}
	}
	return values
}

func helmOptions(t *testing.T, obj *object) (string, error) {
	return text(helm.OptionsFrom(as[addonsv1.ClusterHelmRelease](t, obj).Spec.Options)), nil
}

// nodePool returns which of some nodes are in the cluster's first failure domain.
func nodePool(t *testing.T, obj *object) (string, error) {
	domain, inside := as[infrav1.OpenCHAMICluster](t, obj).Spec.FailureDomains[0], ""
	for _, cabinet := range []string{"x1", "x2"} {
		for _, group := range []string{"a", "b"} {
			inside += fmt.Sprintln(cabinet, group, nodepool.InDomain(openchami.Node{XName: cabinet + "c0s0b0n0", Groups: []string{group}}, domain))
		}
	}
	return inside, nil
}

// offer returns what becomes of some tenants' orders of a plan.
func offer(t *testing.T, obj *object) (string, error) {
	plan, answers := as[addonsv1.ServicePlan](t, obj), ""
	for _, name := range []string{plan.Namespace, "a", "b"} {
		tenant := &metav1.ObjectMeta{Name: name, Labels: map[string]string{"tier": name, name: "yes"}}
		_, err := offering.Versions{plan}.Order(addonsv1.OfferingReference{Offering: plan.Spec.Offering}, tenant)
		answers += fmt.Sprintln(name, err)
	}
	return answers, nil
}

// serviceValues returns the objects that an order makes in the workload cluster.
func serviceValues(t *testing.T, obj *object) (string, error) {
	plan, err := offering.Compile(testoperator.Plan("a", "1", addonsv1.HelmChart{Repository: "https://a.invalid", Name: "a", Version: "1.0.0"}))
	must(t, err)
	instance, problems, err := plan.Preview(as[addonsv1.ServiceInstance](t, obj).Spec.Parameters, serviceplan.Site{ID: "a", Namespace: "a"})
	if err := errors.Join(err, problems.ToAggregate()); err != nil {
		return "", err
	}
	return text(instance.Services[0].Objects()), nil
}

// certificates are those of two authorities that sign nothing.
var certificates = sync.OnceValue(func() (made [2]string) {
	for i := range made {
		_, key, _ := ed25519.GenerateKey(nil) // The system's randomness does not fail.
		authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "unused"}, key)
		if err != nil {
			panic(err)
		}
		made[i] = string(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: authority.Raw}))
	}
	return made
})

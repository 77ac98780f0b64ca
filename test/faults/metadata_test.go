package faults_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tie is a field of the metadata that holds an object, or binds it to another.
type tie string

const (
	finalizers tie = "finalizers"
	owners     tie = "ownerReferences"
)

func (field tie) of(object *unstructured.Unstructured) string {
	values := object.GetFinalizers()
	if field == owners {
		values = nil
		for _, owner := range object.GetOwnerReferences() {
			values = append(values, fmt.Sprint(owner.Kind, "/", owner.Name, " ", owner.UID, " ", owner.Controller != nil && *owner.Controller))
		}
	}
	return strings.Join(slices.Sorted(slices.Values(values)), ", ")
}

// concernsUs leaves out core's ties on its own kinds, and on the templates that it alone uses and does not watch.
func (field tie) concernsUs(object *unstructured.Unstructured) bool {
	switch {
	case field.of(object) == "":
		return false
	case object.GroupVersionKind().Group == clusterv1.GroupVersion.Group:
		return field == owners && strings.Contains(field.of(object), string(theControlPlane))
	default:
		return !strings.HasSuffix(object.GetKind(), "Template") || strings.HasSuffix(object.GetName(), "-control-plane")
	}
}

// cutTies removes one object's ties at a time and waits for them, so that no other event brings them back.
// It returns the objects' kinds.
func (r *run) cutTies(field tie) []string {
	r.t.Helper()
	kinds := sets.New[string]()
	for _, object := range r.objects() {
		if !field.concernsUs(&object) {
			continue
		}
		before := field.of(&object)
		r.patch(&object, "metadata: {%s: null}", field)
		r.await(fmt.Sprint("the ", field, " of ", nameOf(&object)), func() error {
			if err := management.Client.Get(r.ctx, client.ObjectKeyFromObject(&object), &object); err != nil {
				return err
			}
			return differs(string(field), field.of(&object), before)
		})
		kinds.Insert(object.GetKind())
		count("finalizers and owner references removed", 1)
	}
	return sets.List(kinds)
}

func TestRemovedTiesComeBack(t *testing.T) {
	besideOthers(t)
	for f, test := range map[flavor]struct {
		addons      bool
		held, owned []string
	}{
		routed: {
			held:  []string{"OpenNebulaCluster", "OpenNebulaConnection", "OpenNebulaImage", "OpenNebulaMachine"},
			owned: []string{"OpenNebulaCluster", "OpenNebulaImage", "OpenNebulaMachine", "OpenNebulaMachineTemplate"},
		},
		registered: {
			addons: true,
			held:   []string{"OmniMachine", "ClusterHelmRelease", "ClusterSecretSync", "KubeconfigExport", "ServiceInstance", "ServicePlan"},
			owned:  []string{"OmniCluster", "OmniMachine", "OmniMachineTemplate"},
		},
		openCHAMI: {
			held:  []string{"OpenCHAMIConnection", "OpenCHAMIMachine"},
			owned: []string{"OpenCHAMICluster", "OpenCHAMIMachine", "OpenCHAMIMachineTemplate"},
		},
	} {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			r := newRun(t, runOptions{Addons: test.addons})
			c := r.newCluster(f)
			if test.addons {
				c.addAddonSets(1)
			}
			c.create()
			c.awaitAddonSets()
			r.awaitReaction()
			held := append([]string{"OmniConfig", "OmniConnection", "OmniControlPlane", "Secret"}, test.held...)
			machines := c.machineNames()

			r.Expect(r.cutTies(finalizers)).To(ConsistOf(held))
			r.Expect(r.cutTies(owners)).To(ContainElements(append([]string{"Machine", "OmniConfig", "OmniControlPlane", "Secret"}, test.owned...)))

			// A deletion during an outage must still find its finalizer.
			c.setAllLinks(weather{Down: true})
			c.awaitTroubleReported()
			r.Expect(r.cutTies(finalizers)).To(ConsistOf(held))
			c.setAllLinks(weather{})

			c.awaitSettled()
			r.Expect(c.machineNames()).To(ConsistOf(machines))
			c.remove()
		})
	}
}

func (c *cluster) machineNames() (names []string) {
	for _, machine := range c.machines() {
		names = append(names, machine.Name)
	}
	return names
}

// setAllLinks spares the workload cluster, which core would be slow to trust again.
func (c *cluster) setAllLinks(w weather) {
	for target, link := range c.links {
		if target != workloadAPI {
			link.set(w)
		}
	}
}

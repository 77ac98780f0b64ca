package integration_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

// TestMachine is the infrastructure machine of a provider that ours do not know. Its UID is its SMBIOS UUID.
type TestMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              testMachineSpec `json:"spec"`
	Status            struct {
		Identity infrav1.MachineIdentity `json:"identity"`
	} `json:"status"`
}

type testMachineSpec struct {
	// ProviderID is filled in at boot, if empty.
	ProviderID string `json:"providerID,omitempty"`
	// Anonymous machines publish no identity.
	Anonymous  bool `json:"anonymous,omitempty"`
	Disposable bool `json:"disposable,omitempty"`
	// Leased machines are known by their address, and switched off on deletion.
	Leased bool `json:"leased,omitempty"`
	// Off machines are not booted by their provider.
	Off bool `json:"off,omitempty"`
}

var (
	vm    = testMachineSpec{Disposable: true}
	metal = testMachineSpec{}
)

func (m *TestMachine) DeepCopyObject() runtime.Object {
	copied := *m
	m.DeepCopyInto(&copied.ObjectMeta)
	m.Status.Identity.DeepCopyInto(&copied.Status.Identity)
	return &copied
}

func addTestMachineToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(infrav1.GroupVersion, &TestMachine{})
	metav1.AddToGroupVersion(scheme, infrav1.GroupVersion)
	return nil
}

const testCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[2]s.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta2: v1alpha1, omnebula.cluster.x-k8s.io/orphanable: "true"}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: %[1]s, plural: %[2]s}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func installTestMachineCRDs(ctx context.Context) error {
	manifest := fmt.Sprintf(testCRD, "TestMachine", "testmachines") + "---" + fmt.Sprintf(testCRD, "TestMachineTemplate", "testmachinetemplates")
	crds, err := localcluster.ParseManifest([]byte(manifest))
	if err != nil {
		return err
	}
	return env.Cluster.ApplyObjects(ctx, crds...)
}

// macOf returns the address of the machine with the UUID.
func macOf(id string) string {
	return strings.Join([]string{"02", "ab", id[0:2], id[2:4], id[4:6], id[6:8]}, ":")
}

// hardware is the machines of one rig. It implements guest.Source.
type hardware struct {
	mu       sync.Mutex
	machines map[string]guest.Machine
	// returned holds, by Machine, the DiskState that a leased machine's provider was left with.
	returned sync.Map
}

func (h *hardware) Machines(context.Context) ([]guest.Machine, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.machines)), nil
}

func (h *hardware) boot(id, name string, userData []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.machines[id] = guest.Machine{
		Hardware: omnisim.Hardware{UUID: id, Platform: "nocloud", DiskBytes: 20 << 30, Interfaces: []omnisim.Interface{{Name: "eth0", MAC: macOf(id)}}},
		Name:     name, Hostname: name, Running: true, UserData: userData,
	}
}

func (h *hardware) destroy(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.machines, id)
}

func (h *hardware) has(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, found := h.machines[id]
	return found
}

// Package adopt writes the Cluster API objects that take over a cluster which exists in Omni. It only reads.
package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// Options say what to write.
type Options struct {
	// Name is the Cluster's; by default it is derived from the name in Omni. Namespace may be empty.
	Name, Namespace string
	Omni            connection.Settings
	// OpenNebula is the zero value if no machine is to be taken for a VM.
	OpenNebula connection.Settings
	// WithCredentials adds the Secrets, which are otherwise only referred to.
	WithCredentials bool
}

// Found is what the back ends hold.
type Found struct {
	// Cluster is the cluster's name in Omni.
	Cluster string
	Omni    omni.Reader
	// Description, if not nil, narrows the adoption to what it names.
	Description *Description
	// ProviderIDs are those of the cluster's Nodes, by Node name.
	ProviderIDs map[string]string
	VMs         []one.VMDetails
}

// Result is an adoption, ready to be applied.
type Result struct {
	// Objects are in the order to apply them.
	Objects []client.Object
	// Notes tell the user what is left out, or left to do.
	Notes []string
}

// planner turns Omni's resources into specs. Its methods collect their faults, so that all are reported at once.
type planner struct {
	Options
	Found

	spec controlplanev1.OmniControlPlaneSpec
	sets []*set
	// secrets holds the texts that have credentials in them, by key.
	secrets      map[string]string
	scoped       map[resource.Type]map[scope][]resource.Resource
	taken        map[string]bool
	machineNames map[string]bool
	notes        []string
	faults       []error
}

// Plan returns the objects that take the cluster over, having checked that they stand for what Omni holds.
func Plan(found Found, options Options) (Result, error) {
	cluster := omni.Get[*omnires.Cluster](found.Omni, found.Cluster)
	id := omni.Get[*omnires.ClusterUUID](found.Omni, found.Cluster)
	if cluster == nil || id == nil {
		return Result{}, fmt.Errorf("there is no cluster %q in Omni", found.Cluster)
	}
	options.Name = cmp.Or(options.Name, defaultName(found.Cluster, label(cluster, omnitemplate.OwnerLabel) != ""))
	if err := checkNames(options); err != nil {
		return Result{}, err
	}
	p := &planner{
		Options: options, Found: found,
		secrets: map[string]string{}, scoped: map[resource.Type]map[scope][]resource.Resource{}, taken: map[string]bool{}, machineNames: map[string]bool{},
	}
	p.spec.Adopt = &controlplanev1.Adoption{ClusterUUID: id.TypedSpec().Value.GetUuid()}
	p.compareDescription()
	p.readCluster(cluster)
	p.readSets()
	p.noteLeftovers()
	if len(p.faults) == 0 {
		p.checkRoundTrip()
	}
	if len(p.faults) > 0 {
		return Result{}, fmt.Errorf("cluster %s cannot be adopted:\n%w", found.Cluster, errors.Join(p.faults...))
	}
	objects := p.objects()
	return Result{Objects: objects, Notes: p.notes}, nil
}

func checkNames(options Options) error {
	if len(options.Name) > maxClusterName || len(validation.IsDNS1123Label(options.Name)) > 0 {
		return fmt.Errorf("the name %q must be at most %d lower-case letters, digits and dashes", options.Name, maxClusterName)
	}
	if troubles := validation.IsDNS1123Label(options.Namespace); options.Namespace != "" && len(troubles) > 0 {
		return fmt.Errorf("namespace %q: %s", options.Namespace, strings.Join(troubles, "; "))
	}
	return nil
}

// checkRoundTrip asks what the controller will ask, so that its refusal comes before anything is applied.
func (p *planner) checkRoundTrip() {
	input := omnitemplate.Cluster{
		Name: p.Cluster, KubernetesVersion: p.spec.Version, Settings: p.spec.ClusterSettings, CA: p.Options.Omni.CA,
		Adoption: p.spec.Adopt, Values: omnitemplate.Values{},
	}
	input.Values.AddSecret(p.contentSecret())
	for _, s := range p.sets {
		for _, m := range s.members {
			input.Nodes = append(input.Nodes, omnitemplate.Node{ID: m.id, Machine: m.name, Set: s.omniName, ProviderID: m.providerID, Config: m.config})
		}
	}
	template, err := omnitemplate.Render(input)
	if err != nil {
		p.refuse("%v", err)
		return
	}
	desired, err := template.Resources()
	if err != nil {
		p.refuse("%v", err)
		return
	}
	_, objections := omnitemplate.Owner{Cluster: p.Cluster}.Takeover(desired, p.Found.Omni, *p.spec.Adopt)
	for _, objection := range slices.Sorted(slices.Values(objections)) {
		p.refuse("%s; it is changing, or has a setting that Omnebula cannot express", objection)
	}
}

func (p *planner) refuse(format string, args ...any) {
	p.faults = append(p.faults, fmt.Errorf("* "+format, args...))
}

func (p *planner) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

package adopt

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// member is one machine of the cluster.
type member struct {
	id, name, providerID string
	config               bootstrapv1.OmniConfigSpec
	// vm is nil unless the machine is adopted as a VM.
	vm *vm
}

var (
	lowerCaseUUID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// installDiskPatch is what a template's install.disk becomes.
	installDiskPatch = regexp.MustCompile(`^machine:\n {4}install:\n {8}disk: (/dev/[-\w/.]+)\n$`)
)

func (p *planner) readMember(node *omnires.MachineSetNode, s *set) *member {
	p.take(node)
	m := &member{id: node.Metadata().ID()}
	if !lowerCaseUUID.MatchString(m.id) {
		p.refuse("its member %s matches no machine, as Omni's IDs are UUIDs in lower case; remove it", m.id)
	}
	name, _ := node.Metadata().Annotations().Get(omnitemplate.MachineAnnotation)
	m.name = unique(cmp.Or(name, fmt.Sprintf("%s-%.8s", s.name, m.id)), maxLabel, func(name string) bool { return p.machineNames[name] })
	p.machineNames[m.name] = true

	builtin := omnitemplate.BuiltinsOfMachine(p.Found.Omni, m.id, p.Options.Omni.CA)
	implied := []string{builtin.ProviderID, builtin.Trust}
	m.providerID = builtin.PatchedProviderID
	p.spec.Adopt.Members = append(p.spec.Adopt.Members, controlplanev1.AdoptedMember{
		Machine: m.name, ID: m.id, ProviderIDPatch: builtin.ProviderID != "", TrustPatch: builtin.Trust != "",
	})
	if patch := omni.Get[*omnires.ConfigPatch](p.Found.Omni, "000-cm-"+m.id+"-install-disk"); patch != nil && p.wanted(patch) {
		if match := installDiskPatch.FindStringSubmatch(p.textOf(patch, patch.TypedSpec().Value)); match != nil {
			m.config.Install.Disk, implied = match[1], append(implied, patch.Metadata().ID())
		}
	}
	m.config.TalosSettings, m.config.Descriptors = p.talosSettings(scope{machine: m.id}, m.id, implied...), descriptors(node)
	_, m.config.Locked = node.Metadata().Annotations().Get(omnires.MachineLocked)
	if args := omni.Get[*omnires.KernelArgs](p.Found.Omni, m.id); args != nil && args.Metadata().Owner() == "" && p.wanted(args) {
		if m.config.KernelArgs = args.TypedSpec().Value.GetArgs(); len(m.config.KernelArgs) > 0 {
			p.take(args)
		}
	}
	p.identify(m)
	return m
}

// identify settles a member's providerID, which cannot change on a Node, and whether it is a VM.
func (p *planner) identify(m *member) {
	if identity := omni.Get[*omnires.ClusterMachineIdentity](p.Found.Omni, m.id); identity != nil && m.providerID == "" {
		m.providerID = p.ProviderIDs[identity.TypedSpec().Value.GetNodename()]
	}
	found, why := p.findVM(m.id)
	switch {
	case found != nil && cmp.Or(m.providerID, found.providerID) == found.providerID:
		m.vm, m.providerID = found, found.providerID
		return
	case found != nil:
		why = fmt.Sprintf("its Node's providerID is %s, not %s", m.providerID, found.providerID)
	case p.OpenNebula.Endpoint == "" && strings.HasPrefix(m.providerID, vmProviderIDPrefix):
		why = "--opennebula is not given"
	}
	if why != "" {
		p.note("machine %s becomes an OmniMachine, which is wiped but never destroyed: %s", m.id, why)
	}
	m.providerID = cmp.Or(m.providerID, "omni://"+m.id)
}

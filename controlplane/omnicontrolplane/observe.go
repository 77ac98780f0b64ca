package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

const defaultWipeTimeoutSeconds = 600

// observe joins the two worlds into one observation, and has membership decide on it.
func (r *reconciler) observe(ctx context.Context, p *pass, remote omni.Reader) error {
	controlPlane, now := p.controlPlane, r.clock.Now()
	p.owner = omnitemplate.OwnerOf(controlPlane)
	p.remote = observeRemote(remote, p.owner)

	machines, err := r.observeOrphanedConfigs(ctx, p)
	if err != nil {
		return err
	}
	for _, machine := range p.objects.machines {
		machines = append(machines, observeMachine(p, machine, remote, now))
	}
	for i := range machines {
		addRemoteFacts(&machines[i], remote, p.owner)
		machines[i].Trouble = p.sources.safeToQuote(machines[i].Trouble, withheldConfigError)
	}

	ending := !controlPlane.DeletionTimestamp.IsZero()
	p.members = membership.Cluster{
		Now:                now,
		Replicas:           int(ptr.Deref(controlPlane.Spec.Replicas, 1)),
		Surge:              ptr.Deref(controlPlane.Spec.Rollout.MaxSurge, 1) > 0,
		WipeTimeout:        time.Duration(cmp.Or(controlPlane.Spec.WipeTimeoutSeconds, defaultWipeTimeoutSeconds)) * time.Second,
		DestroyMachines:    controlPlane.Spec.DeletePolicy.DestroyMachines,
		FailureDomains:     controlPlaneDomains(p.cluster),
		Ending:             ending || !p.cluster.DeletionTimestamp.IsZero(),
		ControlPlaneEnding: ending,
		TearingDown:        p.remote.tearingDown || (ending && !p.remote.exists && !p.remote.foreign),
		// Omni's status comes through other watches than its members do, so a record of our own counts too.
		Bootstrapped: p.remote.bootstrapped || controlPlane.Annotations[controlplanev1.ClusterUUIDAnnotation] != "",
		APIReady:     p.remote.apiReady,
		EtcdHealthy:  p.remote.etcdHealthy,
		Machines:     append(machines, observeStrays(p, machines, remote)...),
	}
	r.memoryOf(controlPlane).timeWipes(p.members)
	if hold := holdOn(p); hold != nil {
		p.members.Hold = hold.Message
	}
	p.steps, p.scaling = p.members.Steps(), p.members.Scale()
	return nil
}

// holdOn returns what keeps us from writing to the Omni cluster at all, or nil.
func holdOn(p *pass) *progress.Wait {
	return cmp.Or(holdInOmni(p), suspension(p))
}

func holdInOmni(p *pass) *progress.Wait {
	name, known := p.owner.Cluster, p.controlPlane.Annotations[controlplanev1.ClusterUUIDAnnotation]
	switch {
	case p.remote.foreign:
		return progress.Waitf(controlplanev1.NameTakenReason, "Omni's cluster %s does not carry this control plane's mark, and is left alone", name)
	case p.remote.locked:
		return progress.Waitf(controlplanev1.ClusterLockedReason, "waiting for cluster %s to be unlocked in Omni", name)
	case !p.controlPlane.DeletionTimestamp.IsZero():
		return nil
	case p.remote.tearingDown || (known != "" && !p.remote.exists):
		return progress.Waitf(controlplanev1.ClusterVanishedReason,
			"cluster %s was deleted in Omni; delete the Cluster, or remove the annotation %s to have an empty one made", name, controlplanev1.ClusterUUIDAnnotation)
	default:
		return nil
	}
}

func observeMachine(p *pass, machine *clusterv1.Machine, remote omni.Reader, now time.Time) membership.Machine {
	config := p.objects.configOf(machine)
	m := membership.Machine{
		Name:          machine.Name,
		ControlPlane:  util.IsControlPlaneMachine(machine),
		Created:       machine.CreationTimestamp.Time,
		FailureDomain: machine.Spec.FailureDomain,
		Paused:        isPaused(machine) || (config != nil && isPaused(config)),
		Deleting:      !machine.DeletionTimestamp.IsZero(),
		Drained:       drained(machine, config),
		DeleteFirst:   metav1.HasAnnotation(machine.ObjectMeta, clusterv1.DeleteMachineAnnotation),
		Suspect:       conditions.IsFalse(machine, clusterv1.MachineInfrastructureReadyCondition) || nodeIsSilent(machine),
		Unfit:         unfit(machine, config, p.sources),
	}
	if m.ControlPlane {
		m.Outdated, m.Failed = outdated(p.controlPlane, machine, now), collections.IsUnhealthyAndOwnerRemediated(machine)
	}

	hooked, record := machine.Annotations[controlplanev1.MemberHook], bootstrapv1.OmniMachineRecord{}
	if config != nil {
		record = config.Status.Machine
	}
	m.Borrowed = infrav1.IsOmniMachine(machine.Spec.InfrastructureRef)
	if m.Borrowed && hooked != record.ID && !isMemberFor(machine, hooked, remote, p.owner) {
		// The hook is for a host that never joined, and that the OmniMachine has given up.
		hooked = ""
	}
	m.ID = cmp.Or(record.ID, hooked)
	if hooked != "" && hooked != m.ID && inCluster(remote, p.owner, hooked) {
		m.ID, record = hooked, bootstrapv1.OmniMachineRecord{}
		m.Unfit = fmt.Sprintf("its infrastructure now names another machine than the member %s; delete the Machine", hooked)
	}
	m.Hooked, m.Disposable, m.Gone = hooked != "" && hooked == m.ID, record.Disposable, record.Gone
	m.Leased = record.Leased || infrav1.DisksOf(machine) != infrav1.DisksUnknown
	m.AbandonWipe = machine.Annotations[infrav1.AbandonWipeAnnotation] == "true"
	return m
}

func unfit(machine *clusterv1.Machine, config *bootstrapv1.OmniConfig, from sources) string {
	switch {
	case bootstrapv1.NameOfOmniConfig(machine) == "":
		return "its bootstrap configuration is no OmniConfig, so it cannot join"
	case config == nil:
		return "waiting for its OmniConfig"
	case config.Status.Machine.ProviderID == "":
		return "waiting for its infrastructure to be provisioned"
	case config.Spec.Locked && util.IsControlPlaneMachine(machine):
		return fmt.Sprintf("OmniConfig %s is invalid: Omni cannot lock a control-plane machine", config.Name)
	}
	err := from.validate(config.Spec)
	if omnitemplate.IsMissing(err) {
		return fmt.Sprintf("OmniConfig %s is waiting for its %v", config.Name, err)
	}
	if err != nil {
		return fmt.Sprintf("OmniConfig %s is invalid: %v", config.Name, err)
	}
	return ""
}

// drained reports whether core has only our hook left to wait for, or went on without it. Other hooks
// come first, since their owners may need the node.
func drained(machine *clusterv1.Machine, config *bootstrapv1.OmniConfig) bool {
	if machine.DeletionTimestamp.IsZero() {
		return false
	}
	for key := range machine.Annotations {
		if strings.HasPrefix(key, clusterv1.PreTerminateDeleteHookAnnotationPrefix) && key != controlplanev1.MemberHook && key != bootstrapv1.IdentityHook {
			return false
		}
	}
	if deletion := machine.Status.Deletion; deletion != nil && !deletion.WaitForPreTerminateHookStartTime.IsZero() {
		return true
	}
	return !metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.MemberHook) && config != nil && !config.DeletionTimestamp.IsZero()
}

func nodeIsSilent(machine *clusterv1.Machine) bool {
	return conditions.GetReason(machine, clusterv1.MachineNodeReadyCondition) == clusterv1.MachineNodeReadyUnknownReason
}

func isPaused(obj metav1.Object) bool {
	return annotations.HasPaused(obj) || ownership.MovedAway(obj)
}

// observeOrphanedConfigs finds Machines that vanished without going through deletion, as when their
// finalizers were stripped. What is left of them is an OmniConfig that is being deleted.
func (r *reconciler) observeOrphanedConfigs(ctx context.Context, p *pass) ([]membership.Machine, error) {
	var orphans []membership.Machine
	for _, config := range p.objects.configs {
		name, record := ownership.OwnerName(config, "Machine"), config.Status.Machine
		if config.DeletionTimestamp.IsZero() || name == "" || record.ID == "" || p.objects.machines[name] != nil {
			continue
		}
		err := r.live.Get(ctx, client.ObjectKey{Namespace: config.Namespace, Name: name}, &clusterv1.Machine{})
		if !apierrors.IsNotFound(err) {
			if err != nil {
				return nil, fmt.Errorf("reading Machine %s: %w", name, err)
			}
			continue
		}
		orphans = append(orphans, membership.Machine{
			Name: name, ID: record.ID, Disposable: record.Disposable, Gone: record.Gone,
			Paused: isPaused(config), Deleting: true, Drained: true,
		})
	}
	return orphans, nil
}

func observeStrays(p *pass, machines []membership.Machine, remote omni.Reader) []membership.Machine {
	if !p.remote.exists {
		return nil
	}
	ids := sets.New[string]()
	for _, resourceType := range []string{omnires.MachineSetNodeType, omnires.ClusterMachineType} {
		for _, res := range remote.InCluster(resourceType, p.owner.Cluster) {
			ids.Insert(res.Metadata().ID())
		}
	}
	for _, m := range machines {
		if m.HeldBy == "" {
			ids.Delete(m.ID)
		}
	}
	var strays []membership.Machine
	for id := range ids {
		stray := membership.Machine{Name: id, ID: id, Stray: true}
		addRemoteFacts(&stray, remote, p.owner)
		strays = append(strays, stray)
	}
	return strays
}

func inCluster(remote omni.Reader, owner omnitemplate.Owner, id string) bool {
	for _, resourceType := range []string{omnires.MachineSetNodeType, omnires.ClusterMachineType} {
		if res := remote.Get(resourceType, id); res != nil && omni.ClusterOf(res) == owner.Cluster {
			return true
		}
	}
	return false
}

func controlPlaneDomains(cluster *clusterv1.Cluster) []string {
	if cluster == nil {
		return nil
	}
	var names []string
	for _, domain := range cluster.Status.FailureDomains {
		if ptr.Deref(domain.ControlPlane, false) {
			names = append(names, domain.Name)
		}
	}
	return names
}

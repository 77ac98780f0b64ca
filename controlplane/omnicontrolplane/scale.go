package omnicontrolplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util/collections"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	// templateRetry is how often a missing infrastructure template is looked for. Its kind is not watched.
	templateRetry = 5 * time.Second
	// maxNamePrefix leaves room for a suffix within a hostname's 63 characters.
	maxNamePrefix = 57
)

// scale creates or deletes one control-plane Machine, if membership asks for it.
func (r *reconciler) scale(ctx context.Context, p *pass, synced error) error {
	if err := r.deleteLeftovers(ctx, p); err != nil {
		return err
	}
	if !p.scaling.Create && p.scaling.Delete == "" {
		return nil
	}
	if p.scaling.Create {
		if p.scaling.Waiting = cmp.Or(whyNotCreate(p, synced), whyNoSuccessorYet(p.objects.controlPlaneMachines())); p.scaling.Waiting != "" {
			return nil
		}
	}
	if p.members.MakesRoom(p.scaling.Delete) {
		if err := r.awaitReplaceable(ctx, p, synced); err != nil {
			p.scaling.Waiting = fmt.Sprintf("%s stays until it can be replaced: %v", p.scaling.Delete, err)
			return err
		}
	}
	if current, err := r.machinesAreCurrent(ctx, p); !current {
		return err
	}
	var err error
	if p.scaling.Create {
		err = r.createPaced(ctx, p)
	} else {
		err = r.deleteMachine(ctx, p, p.objects.machines[p.scaling.Delete])
	}
	if err != nil {
		p.scaling.Waiting = err.Error()
	}
	return err
}

// whyNotCreate keeps a machine from being made, and paid for, that could not join.
func whyNotCreate(p *pass, synced error) string {
	invalid := omnitemplate.ValidateConfig(p.controlPlane.Spec.OmniConfig, p.sources.values)
	switch {
	case !ptr.Deref(p.cluster.Status.Initialization.InfrastructureProvisioned, false):
		return "waiting for the Cluster's infrastructure"
	case invalid != nil:
		return fmt.Sprintf("spec.omniConfig is invalid: %v", invalid)
	case !p.remote.hasControlPlaneSet && synced != nil:
		return synced.Error()
	case !p.remote.exists:
		return "waiting for the cluster to be created in Omni"
	default:
		return ""
	}
}

// whyNoSuccessorYet lets core pass over the drain of the only Machine, as it does for good if it sees no other. With a
// successor that has no Node yet it would drain, and leave a self-managed cluster's controllers nowhere to run.
func whyNoSuccessorYet(machines []*clusterv1.Machine) string {
	if len(machines) != 1 || !apiobject.IsDeleting(machines[0]) {
		return ""
	}
	if deletion := machines[0].Status.Deletion; deletion != nil && !deletion.WaitForPreTerminateHookStartTime.IsZero() {
		return ""
	}
	return "waiting for Cluster API to take up its deletion"
}

// awaitReplaceable returns nil if a new Machine could be made and join. A slip in an edit must not cost a member.
func (r *reconciler) awaitReplaceable(ctx context.Context, p *pass, synced error) error {
	if why := whyNotCreate(p, synced); why != "" {
		return progress.Waitf(controlplanev1.InvalidTemplateReason, "%s", why)
	}
	wait := progress.AsWait(synced)
	if p.sources.unread != nil || (wait != nil && (wait.Reason == controlplanev1.SourceMissingReason || wait.Reason == controlplanev1.InvalidTemplateReason)) {
		return synced
	}
	_, err := r.infrastructureTemplate(ctx, p.controlPlane)
	return err
}

func (r *reconciler) infrastructureTemplate(ctx context.Context, controlPlane *controlplanev1.OmniControlPlane) (*unstructured.Unstructured, error) {
	ref := controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef
	template, err := external.GetObjectFromContractVersionedRef(ctx, r.client, ref, controlPlane.Namespace)
	if apierrors.IsNotFound(err) {
		return nil, progress.Waitf(clusterv1.ObjectDoesNotExistReason, "%s %s does not exist; create it", ref.Kind, ref.Name).RetryAfter(templateRetry)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}
	return template, nil
}

// machinesAreCurrent asks the API server, since a cache that has missed our last create or delete would
// have us repeat it. If it has, the event that it missed brings on another pass.
func (r *reconciler) machinesAreCurrent(ctx context.Context, p *pass) (bool, error) {
	live := &clusterv1.MachineList{}
	selector := client.MatchingLabelsSelector{Selector: collections.ControlPlaneSelectorForCluster(p.cluster.Name)}
	if err := r.live.List(ctx, live, client.InNamespace(p.cluster.Namespace), selector); err != nil {
		return false, fmt.Errorf("listing control-plane Machines: %w", err)
	}
	for _, machine := range live.Items {
		cached := p.objects.machines[machine.Name]
		if cached == nil || cached.DeletionTimestamp.IsZero() != machine.DeletionTimestamp.IsZero() {
			return false, nil
		}
	}
	return len(live.Items) == len(p.objects.controlPlaneMachines()), nil
}

func (r *reconciler) deleteMachine(ctx context.Context, p *pass, machine *clusterv1.Machine) error {
	if err := r.client.Delete(ctx, machine, client.Preconditions{UID: &machine.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Machine %s: %w", machine.Name, err)
	}
	r.events.Eventf(p.controlPlane, machine, corev1.EventTypeNormal, "MachineDeleted", "Delete", "Deleted Machine %s", machine.Name)
	return nil
}

// createPaced lets a failure stand for a while. What a failed try made and took away again brings on
// passes at once, which no backoff slows.
func (r *reconciler) createPaced(ctx context.Context, p *pass) error {
	failure := &r.memoryOf(p.controlPlane).creation
	if !failure.stands(r.clock.Now()) {
		err := r.createMachine(ctx, p)
		if err == nil || progress.AsWait(err) != nil {
			return err
		}
		*failure = refusal{words: err.Error(), at: r.clock.Now()}
		ctrl.LoggerFrom(ctx).Error(err, "Could not create a control-plane Machine")
	}
	return progress.Waitf(clusterv1.InternalErrorReason, "%s", failure.words).RetryAfter(refusalRetry)
}

// createMachine makes the OmniConfig, the infrastructure machine and the Machine, all of one name. The first
// two belong to the control plane until core hands them to the Machine, and have no effect without it.
func (r *reconciler) createMachine(ctx context.Context, p *pass) error {
	controlPlane := p.controlPlane
	ref := controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef
	template, err := r.infrastructureTemplate(ctx, controlPlane)
	if err != nil {
		return err
	}
	meta := metav1.ObjectMeta{
		Name:        newMachineName(controlPlane.Name),
		Namespace:   controlPlane.Namespace,
		Labels:      machineLabels(controlPlane),
		Annotations: maps.Clone(controlPlane.Spec.MachineTemplate.ObjectMeta.Annotations),
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: controlplanev1.GroupVersion.String(), Kind: controlplanev1.OmniControlPlaneKind, Name: controlPlane.Name, UID: controlPlane.UID,
		}},
	}
	infrastructure, err := external.GenerateTemplate(&external.GenerateTemplateInput{
		Template:    template,
		TemplateRef: &corev1.ObjectReference{APIVersion: template.GetAPIVersion(), Kind: ref.Kind, Name: ref.Name},
		Namespace:   meta.Namespace, Name: meta.Name, ClusterName: p.cluster.Name,
		OwnerRef: &meta.OwnerReferences[0], Labels: meta.Labels, Annotations: meta.Annotations,
	})
	if err != nil {
		return err
	}
	config := &bootstrapv1.OmniConfig{ObjectMeta: meta, Spec: *controlPlane.Spec.OmniConfig.DeepCopy()}
	machine := &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: meta.Name, Namespace: meta.Namespace, Finalizers: []string{clusterv1.MachineFinalizer}},
		Spec: clusterv1.MachineSpec{
			ClusterName:       p.cluster.Name,
			Version:           controlPlane.Spec.Version,
			FailureDomain:     p.scaling.FailureDomain,
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: ref.APIGroup, Kind: infrastructure.GetKind(), Name: meta.Name},
			Bootstrap: clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{
				APIGroup: bootstrapv1.GroupVersion.Group, Kind: bootstrapv1.OmniConfigKind, Name: meta.Name,
			}},
		},
	}
	if err := applyMachineTemplate(controlPlane, machine, r.client.Scheme()); err != nil {
		return err
	}
	for _, obj := range []client.Object{config, infrastructure, machine} {
		if err := r.client.Create(ctx, obj); err != nil {
			// The name is random, and would make the message, and so the status, change on every try.
			return errors.New("creating a Machine: " + strings.ReplaceAll(err.Error(), meta.Name, controlPlane.Name+"-*"))
		}
	}
	r.events.Eventf(controlPlane, machine, corev1.EventTypeNormal, "MachineCreated", "Create", "Created Machine %s", machine.Name)
	return nil
}

func newMachineName(controlPlane string) string {
	prefix := strings.TrimRight(controlPlane[:min(len(controlPlane), maxNamePrefix)], ".-")
	return prefix + "-" + rand.String(5)
}

package omniconfig

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

// lookAgain paces the searches that no watch ends. They read only caches.
const lookAgain = 5 * time.Second

var uuidPattern = regexp.MustCompile(`(?i)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`)

// infrastructureMachine is the part of any provider's infrastructure machine that concerns us.
type infrastructureMachine struct {
	Spec struct {
		ProviderID string `json:"providerID"`
	} `json:"spec"`
	Status struct {
		Identity infrav1.MachineIdentity `json:"identity"`
	} `json:"status"`
}

// uuidInProviderID is a guess at the machine's ID, for providers that publish no identity.
func (m infrastructureMachine) uuidInProviderID() string {
	all := uuidPattern.FindAllString(m.Spec.ProviderID, -1)
	if len(all) == 0 {
		return ""
	}
	// Where there are several, the earlier ones name a project or a subscription.
	return strings.ToLower(all[len(all)-1])
}

// omniID returns the machine's ID in Omni, or "" to leave the record as it is. A provider may write its
// providerID before its status, and a restore drops the status, so a guess never outlasts or replaces a fact.
func (m infrastructureMachine) omniID(record bootstrapv1.OmniMachineRecord, findByMAC func([]string) string) string {
	switch identity := m.Status.Identity; {
	case identity.UUID != "":
		return strings.ToLower(identity.UUID)
	case len(identity.MACAddresses) > 0 && (record.ID == "" || record.ID == m.uuidInProviderID()):
		return findByMAC(identity.MACAddresses)
	case len(identity.MACAddresses) > 0:
		return record.ID
	case record.ID != "" && record.ProviderID == m.Spec.ProviderID:
		return ""
	default:
		return m.uuidInProviderID()
	}
}

// identify copies the infrastructure machine's identity into the status, where it outlives that object.
// Until it is stored there, a hook on the Machine keeps the infrastructure machine from going.
func (r *reconciler) identify(ctx context.Context, config *bootstrapv1.OmniConfig, machine *clusterv1.Machine) error {
	stored := config.Status.Machine.ID != ""
	if machine == nil && !stored && !config.Status.Machine.Leased {
		return nil
	}
	outcome := r.recordIdentity(ctx, config, machine)
	if machine == nil || progress.IgnoreWait(outcome) != nil {
		return outcome
	}
	hooked := metav1.HasAnnotation(machine.ObjectMeta, bootstrapv1.IdentityHook)
	known, deleting := config.Status.Machine.ID != "", !machine.DeletionTimestamp.IsZero()
	unvouched := awaitsVerdict(config, machine)
	updated := machine.DeepCopy()
	switch {
	case hooked && unvouched && deleting:
		return r.vouch(ctx, config, machine)
	case hooked && unvouched:
		return outcome
	case !hooked && (!known || unvouched) && !deleting:
		metav1.SetMetaDataAnnotation(&updated.ObjectMeta, bootstrapv1.IdentityHook, bootstrapv1.OmniConfigKind)
	case hooked && (stored || (deleting && !known)):
		delete(updated.Annotations, bootstrapv1.IdentityHook)
	default:
		return outcome
	}
	if err := r.client.Patch(ctx, updated, client.MergeFrom(machine)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the hook on Machine %s: %w", machine.Name, err)
	}
	return outcome
}

func (r *reconciler) recordIdentity(ctx context.Context, config *bootstrapv1.OmniConfig, machine *clusterv1.Machine) error {
	record := &config.Status.Machine
	ref, leaving := record.InfrastructureRef, true
	if machine != nil {
		ref, leaving = machine.Spec.InfrastructureRef, !machine.DeletionTimestamp.IsZero()
	}
	obj, err := r.readInfrastructure(ctx, config.Namespace, ref)
	if apierrors.IsNotFound(err) {
		record.Gone = record.Gone || ((record.Disposable || record.Leased) && leaving)
		if record.ID == "" {
			return &progress.Wait{Retry: lookAgain}
		}
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}

	if infrav1.IsOmniMachine(ref) {
		return recordHost(record, ref, obj)
	}
	var infrastructure infrastructureMachine
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &infrastructure); err != nil {
		return fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}
	identity := infrastructure.Status.Identity
	id := infrastructure.omniID(*record, func(addresses []string) string { return r.findByMAC(ctx, config, machine, addresses) })
	switch {
	case id != "":
		*record = bootstrapv1.OmniMachineRecord{
			ID: id, ProviderID: infrastructure.Spec.ProviderID, InfrastructureRef: ref,
			Disposable: identity.Disposable, Leased: identity.Leased, Gone: identity.Gone,
		}
	case len(identity.MACAddresses) > 0:
		record.InfrastructureRef, record.Leased = ref, identity.Leased
		return &progress.Wait{Retry: lookAgain}
	}
	return nil
}

func (r *reconciler) findByMAC(ctx context.Context, config *bootstrapv1.OmniConfig, machine *clusterv1.Machine, addresses []string) string {
	session, err := r.session(ctx, config)
	if err != nil {
		return ""
	}
	var member string
	if machine != nil {
		member = machine.Annotations[controlplanev1.MemberHook]
	}
	return chooseMatch(session.MachinesWithMAC(addresses), member, func(id string) bool {
		status := omni.Get[*omnires.MachineStatus](session, id)
		return status != nil && status.TypedSpec().Value.GetConnected()
	})
}

// chooseMatch returns "" rather than guess, which would install over a disk. A record that is not connected
// may be of the address's earlier life, so it counts only if the Machine joined as that one, before a move.
func chooseMatch(ids []string, member string, connected func(string) bool) string {
	if slices.Contains(ids, member) {
		return member
	}
	if live := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !connected(id) }); len(live) == 1 {
		return live[0]
	}
	return ""
}

func (r *reconciler) readInfrastructure(ctx context.Context, namespace string, ref clusterv1.ContractVersionedObjectReference) (*unstructured.Unstructured, error) {
	obj, err := external.GetObjectFromContractVersionedRef(ctx, r.client, ref, namespace)
	if err != nil {
		return nil, err
	}
	kind := &unstructured.Unstructured{}
	kind.SetGroupVersionKind(obj.GroupVersionKind())
	ofItsMachine := r.enqueue(func(obj client.Object) string { return machineKey(machineNameOf(obj)) })
	return obj, r.infrastructure.Watch(ctrl.LoggerFrom(ctx), kind, ofItsMachine)
}

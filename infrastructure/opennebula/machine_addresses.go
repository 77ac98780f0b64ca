package opennebula

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// Before a VM is made and after it is gone, claims are read from the API server. Nothing watches them from the
// start, so the provider runs whether or not their kind is served.
//
// +kubebuilder:rbac:groups=ipam.cluster.x-k8s.io,resources=ipaddressclaims,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=ipam.cluster.x-k8s.io,resources=ipaddresses,verbs=get
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulamachines/finalizers,verbs=update

// claimAddresses returns, by the NIC's position, the fields that lease the address which its pool has chosen.
func (r *machineReconciler) claimAddresses(ctx context.Context, m *infrav1.OpenNebulaMachine, clusterName string) (map[int]one.Template, error) {
	existing, err := r.claimsOf(ctx, m)
	if err != nil {
		return nil, err
	}
	addresses := map[int]one.Template{}
	var outcome error
	for i, nic := range m.Spec.Networks {
		if len(nic.AddressesFromPools) == 0 {
			continue
		}
		want := newClaim(m, clusterName, i)
		at := slices.IndexFunc(existing, func(claim ipamv1.IPAddressClaim) bool {
			return claim.Name == want.Name && claim.Spec.PoolRef == want.Spec.PoolRef && !apiobject.IsDeleting(&claim)
		})
		if at < 0 {
			err = r.createClaim(ctx, want)
		} else {
			addresses[i], err = r.addressOf(ctx, &existing[at])
			existing = slices.Delete(existing, at, at+1)
		}
		if outcome == nil {
			outcome = err
		}
	}
	// What is left was claimed before an edit of the machine, or is being deleted.
	for i := range existing {
		if err := r.deleteClaim(ctx, &existing[i]); err != nil {
			return nil, err
		}
	}
	return addresses, outcome
}

func newClaim(m *infrav1.OpenNebulaMachine, clusterName string, nic int) *ipamv1.IPAddressClaim {
	labels := claimLabels(m)
	labels[clusterv1.ClusterNameLabel] = clusterName
	if filter, filtered := m.Labels[clusterv1.WatchLabel]; filtered {
		labels[clusterv1.WatchLabel] = filter
	}
	pool := m.Spec.Networks[nic].AddressesFromPools[0]
	return &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: m.Namespace, Name: fmt.Sprintf("%s-nic%d", hostname(m.Name), nic), Labels: labels,
			OwnerReferences: []metav1.OwnerReference{controllerRefTo(m)},
			Finalizers:      []string{infrav1.OpenNebulaMachineFinalizer},
		},
		Spec: ipamv1.IPAddressClaimSpec{ClusterName: clusterName, PoolRef: ipamv1.IPPoolReference{APIGroup: pool.APIGroup, Kind: pool.Kind, Name: pool.Name}},
	}
}

func claimLabels(m *infrav1.OpenNebulaMachine) client.MatchingLabels {
	return client.MatchingLabels{infrav1.AddressClaimOwnerLabel: ownership.Label(m, m.Spec.OwnerID)}
}

func (r *machineReconciler) claimsOf(ctx context.Context, m *infrav1.OpenNebulaMachine) ([]ipamv1.IPAddressClaim, error) {
	var list ipamv1.IPAddressClaimList
	if err := r.live.List(ctx, &list, client.InNamespace(m.Namespace), claimLabels(m)); err != nil && !unserved(err) {
		return nil, fmt.Errorf("listing the machine's IPAddressClaims: %w", err)
	}
	return list.Items, nil
}

func unserved(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// createClaim always returns a wait or an error.
func (r *machineReconciler) createClaim(ctx context.Context, claim *ipamv1.IPAddressClaim) error {
	switch err := r.client.Create(ctx, claim); {
	case unserved(err):
		return progress.Waitf(infrav1.WaitingForAddressReason, "the API server does not serve %s IPAddressClaims; Cluster API installs them", ipamv1.GroupVersion)
	case apierrors.IsAlreadyExists(err):
		return progress.Waitf(infrav1.WaitingForAddressReason, "an earlier IPAddressClaim %s is in the way; delete it if no VM uses its address", claim.Name)
	case err != nil:
		return fmt.Errorf("creating IPAddressClaim %s: %w", claim.Name, err)
	}
	return unanswered(claim)
}

func unanswered(claim *ipamv1.IPAddressClaim) *progress.Wait {
	why := "check that the pool exists and that its IPAM provider runs"
	if ready := conditions.Get(claim, ipamv1.IPAddressClaimReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
		why = ready.Reason + ": " + ready.Message
	}
	return progress.Waitf(infrav1.WaitingForAddressReason, "IPAddressClaim %s has no address from %s %s yet; %s",
		claim.Name, claim.Spec.PoolRef.Kind, claim.Spec.PoolRef.Name, why)
}

func (r *machineReconciler) addressOf(ctx context.Context, claim *ipamv1.IPAddressClaim) (one.Template, error) {
	if claim.Status.AddressRef.Name == "" {
		return nil, unanswered(claim)
	}
	address := &ipamv1.IPAddress{}
	switch err := r.live.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: claim.Status.AddressRef.Name}, address); {
	case apierrors.IsNotFound(err) || apiobject.IsDeleting(address):
		return nil, unanswered(claim)
	case err != nil:
		return nil, fmt.Errorf("reading IPAddress %s: %w", claim.Status.AddressRef.Name, err)
	}
	return leaseFields(address)
}

// leaseFields returns the fields of a NIC that give the guest the address, its prefix and its gateway.
func leaseFields(address *ipamv1.IPAddress) (one.Template, error) {
	ip, _ := netip.ParseAddr(address.Spec.Address)
	gateway, _ := netip.ParseAddr(address.Spec.Gateway)
	bits := int(ptr.Deref(address.Spec.Prefix, -1))
	if !netip.PrefixFrom(ip, bits).IsValid() || ip.Zone()+gateway.Zone() != "" || (address.Spec.Gateway != "" && gateway.BitLen() != ip.BitLen()) {
		return nil, progress.Waitf(infrav1.WaitingForAddressReason, "IPAddress %s has no valid address, prefix and gateway; correct its pool, and delete its claim", address.Name)
	}
	if ip.Is4() {
		mask := net.IP(net.CIDRMask(bits, ip.BitLen())).String()
		return withAny(one.Template{}.With("IP", ip.String()).With("NETWORK_MASK", mask), "GATEWAY", address.Spec.Gateway), nil
	}
	return withAny(one.Template{}.With("IP6", ip.String()).With("PREFIX_LENGTH", strconv.Itoa(bits)), "GATEWAY6", address.Spec.Gateway), nil
}

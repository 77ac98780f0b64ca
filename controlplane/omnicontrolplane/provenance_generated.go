package omnicontrolplane

import (
	"context"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"sigs.k8s.io/cluster-api/controllers/external"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/provenance"
)

// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=omniconfigtemplates,verbs=get

// withGenerated adds the content of their templates to the origins of a topology's machines. It is read once: such a
// template never changes, and may be deleted before its machines are. Only a diff needs it, so a failure holds nothing up.
func (r *reconciler) withGenerated(ctx context.Context, p *pass, remote omni.Reader, input omnitemplate.Cluster) omnitemplate.Cluster {
	if p.cluster == nil || !p.cluster.Spec.Topology.IsDefined() {
		return input
	}
	read := map[provenance.Origin]*provenance.Generated{}
	for i := range input.Nodes {
		node := &input.Nodes[i]
		generated := recordedGenerated(remote, node.ID)
		if generated == nil && node.Origin.Infrastructure != "" && (node.Set == omnitemplate.ControlPlaneSet || node.Pool.Topology != "") {
			if _, tried := read[node.Origin]; !tried {
				read[node.Origin] = r.readGenerated(ctx, p.cluster.Namespace, *node)
			}
			generated = read[node.Origin]
		}
		node.Origin.Generated = generated
	}
	return input
}

func recordedGenerated(remote omni.Reader, id string) *provenance.Generated {
	member := omni.Get[*omnires.MachineSetNode](remote, id)
	if member == nil {
		return nil
	}
	record, _ := provenance.Read(member)
	return record.Generated
}

func (r *reconciler) readGenerated(ctx context.Context, namespace string, node omnitemplate.Node) *provenance.Generated {
	content := func(name string) (provenance.Content, error) {
		template, err := external.GetObjectFromContractVersionedRef(ctx, r.live, provenance.Ref(name), namespace)
		if err != nil {
			return nil, err
		}
		return provenance.ContentOf(template.Object), nil
	}
	generated := &provenance.Generated{Group: node.Pool.Topology}
	var err error
	if generated.Infrastructure, err = content(node.Origin.Infrastructure); err == nil && generated.Group != "" {
		generated.Bootstrap, err = content(node.Origin.Bootstrap)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).V(2).Info("Not recording what a machine was made from", "Machine", node.Machine, "reason", err.Error())
		return nil
	}
	return generated
}

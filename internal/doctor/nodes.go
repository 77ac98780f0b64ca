package doctor

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
)

// nodePool is a pool of bare-metal machines.
type nodePool struct {
	pool
	wanted     infrav1.OpenCHAMIMachineSettings
	connection string
	// domain is nil unless the pool is bound to a failure domain of an OpenCHAMICluster.
	domain *infrav1.OpenCHAMIFailureDomain
}

func (o *Objects) nodePoolsOf(report *Report, cluster *clusterv1.Cluster) (pools []nodePool) {
	found := report.About(subjectOf(clusterKind.Kind, cluster))
	var common infrav1.OpenCHAMIClusterSpec
	if ref := cluster.Spec.InfrastructureRef; ref.Kind == siteClusterKind.Kind {
		infrastructure := find(o.siteClusters, cluster.Namespace, ref.Name)
		if infrastructure == nil {
			failMissing(found, ref.Kind, ref.Name)
			return nil
		}
		common = infrastructure.Spec
	}
	for _, sized := range o.allPools(pool{namespace: cluster.Namespace, cluster: cluster}) {
		p, ref := nodePool{pool: sized, connection: common.ConnectionRef.Name}, sized.source
		if ref.Kind != siteTemplateKind.Kind && ref.Kind != siteMachineKind.Kind {
			continue
		}
		if template := find(o.siteTemplates, p.namespace, ref.Name); template != nil && ref.Kind == siteTemplateKind.Kind {
			p.subject, p.wanted = subjectOf(ref.Kind, template), template.Spec.Template.Spec
		} else if own := find(o.siteMachines, p.namespace, ref.Name); own != nil && ref.Kind == siteMachineKind.Kind {
			p.subject, p.wanted = subjectOf(ref.Kind, own), own.Spec.OpenCHAMIMachineSettings
		} else {
			failMissing(found, ref.Kind, ref.Name)
			continue
		}
		if p.wanted.ConnectionRef != nil {
			p.connection = p.wanted.ConnectionRef.Name
		}
		if i := slices.IndexFunc(common.FailureDomains, func(d infrav1.OpenCHAMIFailureDomain) bool { return d.Name == p.failureDomain }); i >= 0 {
			p.domain = &common.FailureDomains[i]
		}
		pools = append(pools, p)
	}
	return pools
}

// nodeDemand is what a pool has yet to take, and what it may take it from.
type nodeDemand struct {
	nodepool.Pool
	found            Findings
	installation     string
	xnames           sets.Set[string]
	needed, headroom int
}

func (s *site) demandOf(found Findings, p nodePool) nodeDemand {
	d := nodeDemand{Pool: nodepool.Survey(s.inventory, p.wanted.NodeSelector, p.domain), found: found, installation: s.installation, xnames: sets.New[string]()}
	for _, node := range d.Free {
		d.xnames.Insert(node.XName)
	}
	made := max(p.made, s.countClaims(p))
	d.needed = max(p.replicas-made, 0)
	d.headroom = max(p.replicas+p.headroom-made, 0) - d.needed
	return d
}

// countClaims finds the claims of a pool that exists already, by the machine that their description ends in.
func (s *site) countClaims(p nodePool) (count int) {
	for _, group := range s.inventory.Groups {
		_, isClaim := nodepool.ClaimedNode(group.Label)
		_, name, _ := strings.Cut(group.Description, " "+p.namespace+"/")
		if isClaim && !slices.Contains(group.Tags, nodepool.UnwipedTag) && p.machineName != nil && p.machineName.MatchString(name) {
			count++
		}
	}
	return count
}

// check compares the free nodes with the needs of every pool that can take no others.
func (d nodeDemand) check(all []nodeDemand) {
	var needed, headroom float64
	for _, other := range all {
		// A pool with no free node takes nothing from those that have some.
		if other.installation == d.installation && d.xnames.IsSuperset(other.xnames) && (len(other.xnames) > 0 || other.found == d.found) {
			needed, headroom = needed+float64(other.needed), headroom+float64(other.headroom)
		}
	}
	state := fmt.Sprintf("%d free, %s", len(d.xnames), demand(needed, headroom))
	if needed+headroom > float64(d.needed+d.headroom) {
		state += ", counting the pools that share them"
	}
	status := shortage(float64(len(d.xnames)), needed, headroom)
	if status == Pass {
		d.found.Passf(NodesCheck, "%s", state)
		return
	}
	if why := d.String(); why != "" {
		state += "; " + why
	}
	d.found.add(NodesCheck, status, "add nodes to the pool, widen nodeSelector, or ask for fewer machines", "%s", state)
}

package offline

import (
	"cmp"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// Cluster is a Cluster that has an OmniControlPlane, with all that the manifests say of it.
type Cluster struct {
	// Name is "namespace/name".
	Name string
	// OmniName is its name in Omni.
	OmniName string
	// Connection is as much of its OmniConnection and that one's Secret as is in the manifests.
	Connection connection.Settings

	cluster      *clusterv1.Cluster
	controlPlane *controlplanev1.OmniControlPlane
	pools        []*pool
	// class is nil unless the cluster's objects were generated from its topology.
	class *clusterv1.ClusterClass
	// known has stand-ins for the Secrets that the manifests lack, and hidden for all Secrets.
	known, hidden omnitemplate.Values
}

func (m *Manifests) isChosen(cluster *object) bool {
	return slices.Contains([]string{"", cluster.Name, cluster.key.namespace + "/" + cluster.Name}, m.options.Cluster)
}

func (m *Manifests) findClusters() {
	for o, cluster := range each[*clusterv1.Cluster](m) {
		if !m.isChosen(o) {
			continue
		}
		name, ref := o.key.namespace+"/"+o.Name, cluster.Spec.ControlPlaneRef
		source, controlPlane := find[*controlplanev1.OmniControlPlane](m, ref.GroupKind(), o.key.namespace, ref.Name)
		if source == nil || source.faulty {
			continue
		}
		c := &Cluster{
			Name: name, OmniName: cmp.Or(controlPlane.Spec.OmniClusterName, omnitemplate.ClusterName(cluster.Namespace, cluster.Name)),
			Connection: m.connectionOf(controlPlane), cluster: cluster, class: o.class, controlPlane: controlPlane,
			known: m.valuesWithStandIns(cluster.Namespace, false), hidden: m.valuesWithStandIns(cluster.Namespace, true),
		}
		if m.findPools(c, source) {
			m.checkCluster(c, source)
			m.Clusters = append(m.Clusters, c)
		}
	}
}

func (m *Manifests) connectionOf(controlPlane *controlplanev1.OmniControlPlane) connection.Settings {
	_, conn := find[*controlplanev1.OmniConnection](m, omniConnectionKind, controlPlane.Namespace, controlPlane.Spec.ConnectionRef.Name)
	if conn == nil {
		return connection.Settings{}
	}
	ca, _ := connection.ParseCA(conn.Spec.CA) // checkContent has reported a fault.
	secret := m.values(conn.Namespace)[omnitemplate.Source{Kind: omnitemplate.SecretKind, Name: conn.Spec.SecretRef.Name}]
	credential := secret[conn.Spec.SecretRef.KeyOr(controlplanev1.DefaultServiceAccountKey)]
	return connection.Settings{Endpoint: conn.Spec.Endpoint, CA: ca, Credential: connection.CleanText(credential)}
}

func (m *Manifests) checkCluster(c *Cluster, controlPlane *object) {
	// A Secret that is here may lack a key that no reference spells out.
	if _, err := c.resources(c.input(c.newNodes(), c.known)); err != nil && (!omnitemplate.IsMissing(err) || (!m.options.Incomplete && m.Problems.Err() == nil)) {
		m.errorf(controlPlane, "spec", "the Omni template is invalid: %v", err)
	}
	if err := upgrade.Supported(c.versions()); err != nil {
		m.errorf(controlPlane, "spec.version", "%v", err)
	}
	for _, p := range c.pools {
		if p.replicas != nil && len(p.hosts) > 0 && int(*p.replicas) > len(p.hosts) {
			m.warningf(p.source, "spec.replicas", "it has %d replicas, and its template lists hosts for %d", *p.replicas, len(p.hosts))
		}
		if p.replicas != nil && len(p.xnames) > 0 && int(*p.replicas) > len(p.xnames) {
			m.warningf(p.source, "spec.replicas", "it has %d replicas, and its template lists nodes for %d", *p.replicas, len(p.xnames))
		}
	}
}

func (c *Cluster) versions() upgrade.Versions {
	return upgrade.Versions{Kubernetes: c.controlPlane.Spec.Version, Talos: c.controlPlane.Spec.Talos.Tag()}
}

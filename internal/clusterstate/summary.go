package clusterstate

import (
	"cmp"
	"encoding/json"
	"slices"

	"golang.org/x/mod/semver"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
)

// Assess gives a cluster its state, in the light of its history.
func Assess(o record.Observation) record.Assessment {
	history, _ := HistoryOf(o.Cluster)
	return record.Assess(o, history.State())
}

// Summarize says what a list shows of a cluster.
func Summarize(o record.Observation) Summary {
	history, _ := HistoryOf(o.Cluster)
	return summarize(o, record.Assess(o, history.State()), history)
}

func summarize(o record.Observation, a record.Assessment, history History) Summary {
	cluster := o.Cluster
	protection, marked := cluster.Labels[controlplanev1.ProtectedLabel]
	s := Summary{
		Namespace: cluster.Namespace, Name: cluster.Name, Description: printable(cluster.Annotations[DescriptionAnnotation], maxDescription),
		Family: record.Printable(cluster.Spec.Topology.ClassRef.Name), Flavour: flavourOf(cluster),
		State: a.State, Blocker: blockerOf(a.Cause),
		Kubernetes: Versions{Wanted: record.Printable(o.KubernetesVersion())},
		Created:    cmp.Or(history.Created, cluster.CreationTimestamp.UTC()),
		Paused:     o.Paused(), Protected: marked && protection != "false", Management: o.Management,
	}
	for _, name := range o.Networks() {
		s.Networks = append(s.Networks, record.Printable(name))
	}
	for _, pool := range a.Pools {
		s.countOf(pool.Role).Wanted += pool.Size
	}
	for _, m := range a.Members {
		s.countOf(m.Role()).add(m)
		s.Kubernetes.note(kubeletOf(m))
	}
	if o.ControlPlane != nil {
		s.Talos.Wanted = record.Printable(o.ControlPlane.Spec.Talos.Tag())
		for _, running := range o.ControlPlane.Status.Versions {
			s.Kubernetes.note(running.Version)
		}
		for _, running := range o.ControlPlane.Status.TalosVersions {
			s.Talos.note(running.Version)
		}
	}
	return s
}

// flavourVariable is that of package profile, which would bring all shipped manifests into the manager.
const flavourVariable = "flavour"

func flavourOf(cluster *clusterv1.Cluster) (flavour string) {
	for _, variable := range cluster.Spec.Topology.Variables {
		if variable.Name == flavourVariable && json.Unmarshal(variable.Value.Raw, &flavour) == nil {
			return record.Printable(flavour)
		}
	}
	return ""
}

func (s *Summary) countOf(role record.Role) *Count {
	if role == record.ControlPlane {
		return &s.ControlPlane
	}
	return &s.Workers
}

func (c *Count) add(m record.Member) {
	if c.Current++; m.Ready() {
		c.Ready++
	}
}

func (v *Versions) note(running string) {
	if running = record.Printable(running); running != "" && !slices.Contains(v.Running, running) {
		v.Running = append(v.Running, running)
		semver.Sort(v.Running)
	}
}

func kubeletOf(m record.Member) string {
	if m.Status.NodeInfo == nil {
		return ""
	}
	return m.Status.NodeInfo.KubeletVersion
}

package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/upgrade"
)

var fullVersion = regexp.MustCompile(`^v(0|[1-9][0-9]{0,3})(\.(0|[1-9][0-9]{0,3})){2}([-+][0-9A-Za-z.+-]{1,40})?$`)

// UpgradeChoices returns the versions that a cluster's class lists and that it can go to in one upgrade.
func (s *Service) UpgradeChoices(ctx context.Context, ref Ref) (UpgradeChoices, error) {
	subject, err := s.subject(ctx, ref)
	if err != nil {
		return UpgradeChoices{}, fromAPI(err)
	}
	return subject.upgradeChoices(), nil
}

func (s *subject) upgradeChoices() UpgradeChoices {
	choices := UpgradeChoices{Kubernetes: s.nextVersions(), Talos: s.nextTalosVersions(), TalosNote: s.talosNote(), Held: []string{}}
	if len(s.listedVersions()) == 0 && s.kubernetes() != "" {
		choices.KubernetesNote = unlisted(s.kubernetes())
	}
	for _, group := range s.groups() {
		if group.held() {
			choices.Held = append(choices.Held, group.name)
		}
	}
	return choices
}

func unlisted(present string) string {
	return "nothing lists the versions: name one that is newer than " + present
}

// kubernetes is the version that the cluster has been asked to run.
func (s *subject) kubernetes() string {
	if s.hasTopology() || s.controlPlane == nil {
		return s.cluster.Spec.Topology.Version
	}
	return s.controlPlane.Spec.Version
}

func (s *subject) versions() upgrade.Versions {
	return upgrade.Versions{Kubernetes: s.kubernetes(), Talos: s.talos()}
}

// origin is what an upgrade is judged against. Without a topology that is what runs, so an unfinished one can be undone.
func (s *subject) origin() upgrade.Versions {
	from := s.versions()
	if !s.hasTopology() && s.controlPlane != nil {
		from.Kubernetes = cmp.Or(oldest(s.controlPlane.Status.Versions), from.Kubernetes)
		from.Talos = cmp.Or(oldest(s.controlPlane.Status.TalosVersions), from.Talos)
	}
	return from
}

func oldest(versions []clusterv1.StatusVersion) string {
	if len(versions) == 0 {
		return ""
	}
	return versions[0].Version
}

// listedVersions is empty where any version may be asked for.
func (s *subject) listedVersions() []string {
	switch {
	case s.family != nil:
		return s.family.profile.KubernetesVersions
	case s.class != nil:
		return s.class.Spec.KubernetesVersions
	}
	return nil
}

func (s *subject) nextVersions() []string {
	return slices.DeleteFunc(append([]string{}, s.listedVersions()...), func(version string) bool {
		return version == s.kubernetes() || s.obstacle(upgrade.Versions{Kubernetes: version, Talos: s.talos()}) != nil
	})
}

// chains tells whether Cluster API can take the cluster through several minor versions by itself. Its own plan lets
// workers skip some, and an OmniControlPlane would wait for them for ever.
func (s *subject) chains() bool {
	return s.class != nil && len(s.class.Spec.KubernetesVersions) > 0 &&
		(s.class.Spec.ControlPlane.TemplateRef.Kind != controlplanev1.OmniControlPlaneKind+"Template" || len(s.groups()) == 0)
}

// target returns the versions that the cluster has after the request, or why it cannot have them.
func (s *subject) target(request UpgradeRequest) (to upgrade.Versions, err error) {
	to.Kubernetes = cmp.Or(upgrade.Normalize(request.Kubernetes), s.kubernetes())
	if to.Talos, err = s.targetTalos(request.Talos); err != nil || to == s.versions() {
		return to, err
	}
	refusal := s.obstacle(to)
	if refusal == nil {
		return to, nil
	}
	next := s.nextVersions()
	if refusal.Field == "talos" {
		next = s.nextTalosVersions()
	}
	if len(next) > 0 {
		refusal = refusal.listing(next)
	} else if listed := s.listedVersions(); len(listed) > 0 && refusal.Field == "kubernetes" {
		refusal.Message += fmt.Sprintf("; of the family's versions, %s, the cluster can go to none from %s", strings.Join(listed, ", "), s.kubernetes())
	}
	return to, refusal
}

// obstacle returns nil if the cluster can be given the versions.
func (s *subject) obstacle(to upgrade.Versions) *Error {
	from, listed := s.origin(), s.listedVersions()
	switch {
	case len(listed) > 0 && to.Kubernetes != s.kubernetes() && !slices.Contains(listed, to.Kubernetes):
		return invalid("kubernetes", "the family %s does not support Kubernetes %s", s.class.Name, quote(to.Kubernetes))
	case !fullVersion.MatchString(to.Kubernetes):
		return invalid("kubernetes", "%s is not a full version, such as %s", quote(to.Kubernetes), from.Kubernetes)
	case to.Talos != "" && !fullVersion.MatchString(to.Talos):
		return invalid("talos", "%s is not a full version, such as %s", quote(to.Talos), from.Talos)
	case upgrade.Compare(to.Kubernetes, from.Kubernetes) < 0:
		return invalid("kubernetes", "Kubernetes cannot go back from %s to %s", from.Kubernetes, to.Kubernetes)
	case upgrade.Compare(to.Talos, from.Talos) < 0:
		return invalid("talos", "an upgrade does not take Talos back from %s to %s", from.Talos, to.Talos)
	}
	if s.chains() {
		from.Kubernetes = to.Kubernetes
	}
	if err := upgrade.CheckStep(upgrade.Kubernetes, from.Kubernetes, to.Kubernetes); err != nil {
		return invalid("kubernetes", "%v", err)
	}
	if from.Talos == "" {
		return nil
	}
	if err := cmp.Or(upgrade.Supported(to), upgrade.Check(from, to)); err != nil {
		field := "kubernetes"
		if to.Talos != from.Talos {
			field = "talos"
		}
		return invalid(field, "%v", err)
	}
	return nil
}

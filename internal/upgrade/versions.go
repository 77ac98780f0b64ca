// Package upgrade decides which Kubernetes and Talos versions a cluster is given next. It does no I/O.
package upgrade

import (
	"fmt"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/compatibility"
)

// Versions are those of a whole cluster, each with a leading v.
type Versions struct {
	Kubernetes, Talos string
}

// Normalize gives a version its leading v, which Omni leaves out. An empty version stays empty.
func Normalize(version string) string {
	if version == "" {
		return ""
	}
	return "v" + strings.TrimPrefix(version, "v")
}

// Compare orders two versions. One that is malformed comes first.
func Compare(a, b string) int { return parse(a).Compare(parse(b)) }

// Supported says why Talos's own library rules a pair out, or returns nil. Omni may offer fewer pairs.
func Supported(pair Versions) error {
	talos, err := compatibility.ParseTalosVersion(&machine.VersionInfo{Tag: pair.Talos})
	if err != nil {
		return fmt.Errorf("%q is not a Talos version", pair.Talos)
	}
	kubernetes, err := compatibility.ParseKubernetesVersion(pair.Kubernetes)
	if err != nil {
		return fmt.Errorf("%q is not a Kubernetes version", pair.Kubernetes)
	}
	return kubernetes.SupportedWith(talos)
}

// Check says why a cluster that runs one pair cannot be given the other, or returns nil. It needs no Omni.
func Check(from, to Versions) error {
	_, err := Cluster{Wanted: to, Sent: from, Finished: from, Offered: Supported}.route()
	return err
}

// CheckStep says why one component cannot go from a version to a later one, or returns nil.
func CheckStep(component, from, to string) error {
	_, err := Edits(nil).stops(component, from, to)
	return err
}

func parse(version string) semver.Version {
	parsed, _ := semver.ParseTolerant(version) // The zero value stands for a malformed one.
	return parsed
}

// minor numbers the minor releases, so that those of different major versions are never neighbours.
func minor(version string) int {
	parsed := parse(version)
	return int(parsed.Major)<<16 + int(parsed.Minor)
}

// series names the minor release that lies offset from a version's, such as v1.34.
func series(version string, offset int) string {
	parsed := parse(version)
	return fmt.Sprintf("v%d.%d", parsed.Major, int(parsed.Minor)+offset)
}

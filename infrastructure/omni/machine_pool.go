package omni

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/siderolabs/omni/client/pkg/cosi/labels"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

// hostPool is the hosts that a machine may take, free or not.
type hostPool struct {
	description string
	ids         []string
	// byLabels means that the user has not named the hosts.
	byLabels bool
}

func poolOf(settings infrav1.OmniMachineSettings, remote omni.Lister) (hostPool, *progress.Wait) {
	switch {
	case settings.MachineID != "":
		return hostPool{description: "spec.machineID", ids: []string{strings.ToLower(settings.MachineID)}}, nil
	case settings.Selector != "":
		// Omni's parser would take a final newline for part of the last label.
		selector := strings.TrimSpace(settings.Selector)
		return matching(fmt.Sprintf("the selector %q", selector), []string{selector}, remote)
	case settings.MachineClass != "":
		return classPool(settings.MachineClass, remote)
	}
	listed := hostPool{description: "spec.hosts"}
	for _, h := range settings.Hosts {
		listed.ids = append(listed.ids, strings.ToLower(h.ID))
	}
	return listed, nil
}

func classPool(name string, remote omni.Lister) (hostPool, *progress.Wait) {
	class := omni.Get[*omnires.MachineClass](remote, name)
	if class == nil || omni.TearingDown(class) {
		return hostPool{}, progress.Waitf(infrav1.InvalidPoolReason, "Omni has no machine class %q; create it there", name)
	}
	if provision := class.TypedSpec().Value.GetAutoProvision(); provision != nil {
		return hostPool{}, progress.Waitf(infrav1.InvalidPoolReason,
			"Omni provisions the machines of class %q itself, through its provider %q, and only for sets that Omni fills; use a class that matches labels",
			name, provision.GetProviderId())
	}
	return matching(fmt.Sprintf("machine class %q", name), class.TypedSpec().Value.GetMatchLabels(), remote)
}

// matching takes a host that matches any of the selectors, as Omni does for a class. Where there is nothing
// to match it takes no host, and not all of them.
func matching(description string, selectors []string, remote omni.Lister) (hostPool, *progress.Wait) {
	queries, err := labels.ParseSelectors(selectors)
	if err != nil {
		return hostPool{}, progress.Waitf(infrav1.InvalidPoolReason, "%s cannot be read: %s", description, omni.Words(err))
	}
	if len(queries) == 0 || slices.ContainsFunc(selectors, func(selector string) bool { return strings.TrimSpace(selector) == "" }) {
		return hostPool{}, progress.Waitf(infrav1.InvalidPoolReason, "%s names no labels to match", description)
	}
	pool := hostPool{description: description, byLabels: true}
	for _, status := range remote.All(omnires.MachineStatusType) {
		if md := status.Metadata(); isHostID(md.ID()) && queries.Matches(*md.Labels()) {
			pool.ids = append(pool.ids, md.ID())
		}
	}
	return pool, nil
}

func isHostID(id string) bool {
	parsed, err := uuid.Parse(id)
	return err == nil && parsed.String() == id
}

// shuffle gives each machine an order of its own, so that those made together seldom try the same host.
func shuffle(ids []string, mark string) {
	slices.SortFunc(ids, func(a, b string) int {
		first, second := sha256.Sum256([]byte(mark+a)), sha256.Sum256([]byte(mark+b))
		return bytes.Compare(first[:], second[:])
	})
}

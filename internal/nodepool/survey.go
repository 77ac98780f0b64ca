package nodepool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	maintenance    = "maintenance"
	managementRole = "Management"
)

var inventoryArchitecture = map[string]string{"amd64": "X86", "arm64": "ARM"}

// Obstacle is why a node that a selector matches cannot be taken. It completes "the node is".
type Obstacle string

// The obstacles.
const (
	None          Obstacle = ""
	Claimed       Obstacle = "claimed"
	Unwiped       Obstacle = "in quarantine with an unconfirmed wipe"
	StillBooted   Obstacle = "unclaimed but with another machine's boot entry"
	Disabled      Obstacle = "disabled"
	InMaintenance Obstacle = "in maintenance"
	Locked        Obstacle = "locked"
	Faulty        Obstacle = "flagged Alert or Empty"
	NoInterface   Obstacle = "without a network interface"
)

// Pool is what a selector finds.
type Pool struct {
	Free []openchami.Node
	// Blocked holds the other matching nodes.
	Blocked map[Obstacle][]string
	// noArchitecture counts the nodes that would match if the inventory knew their architecture.
	noArchitecture int
}

// Survey sorts the matching nodes into free and blocked. The failure domain may be nil.
func Survey(inventory *openchami.Inventory, selector infrav1.OpenCHAMINodeSelector, domain *infrav1.OpenCHAMIFailureDomain) Pool {
	pool := Pool{Blocked: map[Obstacle][]string{}}
	claims := claimsIn(inventory.Groups)
	anyArchitecture := selector
	anyArchitecture.Architecture = ""
	for _, node := range inventory.Nodes {
		if !Matches(node, selector, domain) {
			if node.Arch == "" && Matches(node, anyArchitecture, domain) {
				pool.noArchitecture++
			}
			continue
		}
		obstacle := claims[node.XName]
		if obstacle == None {
			obstacle = Unfit(node)
		}
		if obstacle == None && slices.ContainsFunc(inventory.BootEntries(node.XName), hasOwner) {
			obstacle = StillBooted
		}
		if obstacle == None {
			pool.Free = append(pool.Free, node)
		} else {
			pool.Blocked[obstacle] = append(pool.Blocked[obstacle], node.XName)
		}
	}
	return pool
}

func hasOwner(entry openchami.BootEntry) bool { return entry.Owner != "" }

// claimsIn goes by labels as well as members, so that an emptied claim still counts.
func claimsIn(groups []openchami.Group) map[string]Obstacle {
	claims := map[string]Obstacle{}
	for _, group := range groups {
		obstacle := Claimed
		if slices.Contains(group.Tags, UnwipedTag) {
			obstacle = Unwiped
		}
		if xname, isClaim := ClaimedNode(group.Label); isClaim {
			claims[xname] = obstacle
		}
		if group.ExclusiveGroup == ExclusiveGroup {
			for _, xname := range group.Members {
				claims[xname] = obstacle
			}
		}
	}
	return claims
}

// String says why no more nodes are free. It leaves out what changes with every claim.
func (p Pool) String() string {
	var parts []string
	for _, obstacle := range slices.Sorted(maps.Keys(p.Blocked)) {
		switch xnames := p.Blocked[obstacle]; obstacle {
		case Claimed:
			parts = append(parts, "some are claimed")
		case Unwiped:
			parts = append(parts, fmt.Sprintf("%s: %s (wipe such a node, then delete its group %s)", obstacle, progress.List(xnames), Label("<xname>")))
		default:
			parts = append(parts, fmt.Sprintf("%s: %s", obstacle, progress.List(xnames)))
		}
	}
	if len(parts) == 0 && len(p.Free) == 0 {
		parts = append(parts, "none matches")
	}
	if p.noArchitecture > 0 {
		parts = append(parts, fmt.Sprintf("%d would match if the inventory had their architecture", p.noArchitecture))
	}
	return strings.Join(parts, "; ")
}

// Matches reports whether the node is of the pool, be it free or not. The failure domain may be nil.
func Matches(node openchami.Node, selector infrav1.OpenCHAMINodeSelector, domain *infrav1.OpenCHAMIFailureDomain) bool {
	roleFits := strings.EqualFold(node.Role, selector.Role)
	if selector.Role == "" {
		roleFits = !strings.EqualFold(node.Role, managementRole)
	}
	return roleFits &&
		(len(selector.Groups) == 0 || inAny(node, selector.Groups)) && !inAny(node, selector.ExcludeGroups) &&
		(len(selector.Xnames) == 0 || slices.Contains(selector.Xnames, infrav1.OpenCHAMIXname(node.XName))) &&
		(selector.Architecture == "" || node.Arch == inventoryArchitecture[selector.Architecture]) &&
		(domain == nil || InDomain(node, *domain))
}

// InDomain reports whether the node is in the failure domain.
func InDomain(node openchami.Node, domain infrav1.OpenCHAMIFailureDomain) bool {
	return (len(domain.Cabinets) == 0 || slices.Contains(domain.Cabinets, node.Cabinet())) &&
		(len(domain.Groups) == 0 || inAny(node, domain.Groups))
}

// Unfit says why the site does not want the node started, if it does not.
func Unfit(node openchami.Node) Obstacle {
	switch {
	case !node.Enabled:
		return Disabled
	case slices.Contains(node.Groups, maintenance), strings.EqualFold(node.SoftwareStatus, maintenance), strings.EqualFold(node.SoftwareStatus, "AdminDown"):
		return InMaintenance
	case node.Locked, node.Flag == "Locked":
		return Locked
	case node.Flag == "Alert", node.State == "Empty":
		return Faulty
	case len(node.Interfaces) == 0:
		return NoInterface
	}
	return None
}

func inAny(node openchami.Node, groups []infrav1.OpenCHAMIGroupLabel) bool {
	return slices.ContainsFunc(groups, func(group infrav1.OpenCHAMIGroupLabel) bool { return slices.Contains(node.Groups, string(group)) })
}

// Package nodepool decides which nodes of an OpenCHAMI inventory are free, and defines the claim that takes one.
package nodepool

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/openchami"
)

// The claim's format. All management clusters that share an inventory must agree on it.
const (
	// ExclusiveGroup is the set of groups of which SMD lets a node be in one.
	ExclusiveGroup = "omnebula"
	// UnwipedTag is on the claim of a node in quarantine.
	UnwipedTag = "unwiped"
	// StartedTag is on a claim from just before its holder turns the node on.
	StartedTag = "started"

	formatTag      = "omnebula-v1"
	labelPrefix    = formatTag + "-"
	ownerTagPrefix = "owner:"

	// maxDescription is SMD's limit.
	maxDescription = 255
)

// Label names the group that claims a node. It is named after the node, not the owner: a discovery empties
// groups but keeps them, and SMD refuses a second group of the same label.
func Label(xname string) string { return labelPrefix + xname }

// ClaimedNode returns the node that a group of this label claims, if it is a claim.
func ClaimedNode(label string) (xname string, isClaim bool) {
	return strings.CutPrefix(label, labelPrefix)
}

// Claim returns the group that claims the node for the bearer of the mark. The holder is for people to read.
func Claim(xname, mark, holder string) openchami.Group {
	return openchami.Group{
		Label:          Label(xname),
		Description:    describe("Claimed by %s", holder),
		ExclusiveGroup: ExclusiveGroup,
		Tags:           []string{formatTag, ownerTag(mark)},
		Members:        []string{xname},
	}
}

// QuarantineNote describes the claim of a node that its holder left unwiped.
func QuarantineNote(holder string) string {
	return describe("Wipe unconfirmed. Wipe the node, then delete this group. It was %s", holder)
}

// HeldBy reports whether the claim carries the mark.
func HeldBy(claim openchami.Group, mark string) bool {
	return slices.Contains(claim.Tags, ownerTag(mark))
}

// Quarantined returns the nodes whose wipe was never confirmed.
func Quarantined(inventory *openchami.Inventory) []string {
	var xnames []string
	for _, group := range inventory.Groups {
		if xname, isClaim := ClaimedNode(group.Label); isClaim && slices.Contains(group.Tags, UnwipedTag) {
			xnames = append(xnames, xname)
		}
	}
	return xnames
}

// ownerTag leaves out the mark's prefix, since a tag can hold no slash.
func ownerTag(mark string) string { return ownerTagPrefix + path.Base(mark) }

func describe(format, holder string) string {
	text := fmt.Sprintf(format, holder)
	return text[:min(len(text), maxDescription)]
}

package nodepool

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/omnebula/omnebula/internal/openchami"
)

// Prefer picks one of the free nodes: the last of former that is free, or else the first in an order that
// depends only on the seed. A set of machines with one seed thus returns to the nodes that it had, without any
// record, while sets with other seeds start elsewhere in the pool and seldom want the same node.
func Prefer(free []openchami.Node, seed string, former []string) (xname string, found bool) {
	var lowest uint64
	latest := -1
	for _, node := range free {
		if i := slices.Index(former, node.XName); i > latest {
			latest = i
		}
		sum := sha256.Sum256([]byte(seed + "/" + node.XName))
		if rank := binary.BigEndian.Uint64(sum[:]); !found || rank < lowest {
			xname, lowest, found = node.XName, rank, true
		}
	}
	if latest >= 0 {
		return former[latest], true
	}
	return xname, found
}

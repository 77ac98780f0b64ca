// Package ownership ties things in a back end to the Kubernetes object that made them, and says when
// that object may act on them.
package ownership

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// markPrefix carries the version of the mark's format. Marks are stored in back ends for good.
const markPrefix = "omnebula/v1/"

// NewID returns a random owner ID. An object stores it in spec.ownerID before its first remote effect,
// because a move drops status and changes UIDs.
func NewID() string {
	return uuid.NewString()
}

// Mark returns what the object puts on everything it makes. The namespace and name are part of it, so
// a copy of a live manifest under another name cannot act on the original's machines.
func Mark(owner metav1.Object, id string) string {
	sum := digest("mark", owner, id)
	return markPrefix + hex.EncodeToString(sum[:])
}

// Label returns the object's mark in the form of a Kubernetes label value.
func Label(owner metav1.Object, id string) string {
	return "v1-" + strings.TrimPrefix(Mark(owner, id), markPrefix)
}

// IsMark reports whether s is the mark of any Omnebula object.
func IsMark(s string) bool {
	return strings.HasPrefix(s, markPrefix)
}

// UUID returns the SMBIOS UUID for the machine that the object makes. It is known before the machine
// exists and again after it is gone.
func UUID(owner metav1.Object, id string) string {
	u := uuid.UUID(digest("uuid", owner, id))
	u[6] = u[6]&0x0f | 0x40
	u[8] = u[8]&0x3f | 0x80
	return u.String()
}

func digest(purpose string, owner metav1.Object, id string) [16]byte {
	sum := sha256.Sum256([]byte(strings.Join([]string{purpose, owner.GetNamespace(), owner.GetName(), id}, "/")))
	return [16]byte(sum[:16])
}

package openchami

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// The test plays a shard that sees the connection down, and answers each write of the manager with its own.
func TestShardsThatDisagreeAboutAConnectionDoNotRaceEachOther(t *testing.T) {
	r := newRig(t, 1)
	r.await(r.conn, "True Connected")
	const rounds = 40
	for range rounds {
		r.patchStatus(r.conn, `{"conditions":[{"type":"Ready","status":"False","reason":"Unreachable","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`)
		r.awaitPolls(3)
		r.Expect(r.refresh(r.conn)).To(Succeed())
		if conditions.IsFalse(r.conn, clusterv1.ReadyCondition) {
			r.await(r.conn, "True Connected")
			return
		}
	}
	t.Fatalf("the manager answered each of %d writes at once", rounds)
}

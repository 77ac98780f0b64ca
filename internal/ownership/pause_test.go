package ownership

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// A move waits only for objects that have the condition, so only a first pass may leave it unwritten.
func TestWhenThePausedConditionIsStored(t *testing.T) {
	scheme := runtime.NewScheme()
	NewWithT(t).Expect(clusterv1.AddToScheme(scheme)).To(Succeed())
	for name, tc := range map[string]struct {
		first, paused bool
		stored        string
	}{
		"any pass":            {stored: clusterv1.NotPausedReason},
		"a first pass":        {first: true},
		"a paused first pass": {first: true, paused: true, stored: clusterv1.PausedReason},
	} {
		t.Run(name, func(t *testing.T) {
			g, obj := NewWithT(t), &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
			c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(obj).WithStatusSubresource(obj).Build()
			handsOff := HandsOff
			if tc.first {
				handsOff = HandsOffAtFirst
			}
			g.Expect(handsOff(t.Context(), c, &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{Paused: &tc.paused}}, obj)).To(Equal(tc.paused))
			stored := &clusterv1.Machine{}
			g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(obj), stored)).To(Succeed())
			g.Expect(conditions.GetReason(stored, clusterv1.PausedCondition)).To(Equal(tc.stored))
		})
	}
}

package localcluster

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestChooseNode(t *testing.T) {
	const role = "node-role.kubernetes.io/control-plane"
	node := func(name string, ready corev1.ConditionStatus, spec corev1.NodeSpec) corev1.Node {
		return corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}, Spec: spec,
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}},
		}
	}
	tainted := func(effect corev1.TaintEffect) corev1.NodeSpec {
		return corev1.NodeSpec{Taints: []corev1.Taint{{Key: role, Effect: effect}}}
	}
	var (
		controlPlane = node("control", corev1.ConditionTrue, tainted(corev1.TaintEffectNoSchedule))
		outdated     = node("outdated", corev1.ConditionTrue, tainted(corev1.TaintEffectPreferNoSchedule))
		cordoned     = node("cordoned", corev1.ConditionTrue, corev1.NodeSpec{Unschedulable: true})
		starting     = node("starting", corev1.ConditionFalse, corev1.NodeSpec{})
		worker       = node("worker", corev1.ConditionTrue, corev1.NodeSpec{})
		tolerant     = corev1.PodSpec{Tolerations: []corev1.Toleration{{Key: role, Effect: corev1.TaintEffectNoSchedule}}}
	)
	for name, c := range map[string]struct {
		nodes         []corev1.Node
		spec          corev1.PodSpec
		want, refusal string
	}{
		"the only one that fits": {nodes: []corev1.Node{controlPlane, cordoned, starting, worker}, want: "worker"},
		"a tolerated taint":      {nodes: []corev1.Node{cordoned, controlPlane}, spec: tolerant, want: "control"},
		"a worker first":         {nodes: []corev1.Node{controlPlane, worker}, spec: tolerant, want: "worker"},
		"a soft taint, avoided":  {nodes: []corev1.Node{outdated, worker}, want: "worker"},
		"a soft taint, at need":  {nodes: []corev1.Node{outdated, cordoned}, want: "outdated"},
		"a selector": {
			nodes: []corev1.Node{outdated, worker}, want: "outdated",
			spec: corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: "outdated"}},
		},
		"none fits": {
			nodes:   []corev1.Node{controlPlane, cordoned, starting},
			refusal: "no Node takes the Pod: control has the untolerated taint " + role + "; cordoned is cordoned; starting is not Ready",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := chooseNode(c.nodes, &c.spec)
			if c.refusal != "" {
				NewWithT(t).Expect(err).To(MatchError(c.refusal))
			} else {
				NewWithT(t).Expect(got, err).To(HaveField("Name", c.want))
			}
		})
	}
}

package remediation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, infrav1.AddToScheme)) }

// rig is an unhealthy Machine, with the test playing its health check.
type rig struct {
	*WithT
	t        *testing.T
	cluster  *clusterv1.Cluster
	machine  *clusterv1.Machine
	request  *infrav1.OpenCHAMIRemediation
	restarts atomic.Int32
}

func newRig(t *testing.T, cycles, timeoutSeconds int32) *rig {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t}
	r.SetDefaultEventuallyTimeout(90 * time.Second)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	meta := metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "a", Labels: map[string]string{clusterv1.ClusterNameLabel: "a"}}
	r.cluster = &clusterv1.Cluster{ObjectMeta: *meta.DeepCopy(), Spec: clusterv1.ClusterSpec{Paused: new(false)}}
	infrastructure := &infrav1.OpenCHAMIMachine{ObjectMeta: *meta.DeepCopy()}
	r.must(yaml.Unmarshal([]byte("{nodeSelector: {role: Compute}, boot: {kernel: 'http://site.invalid/k'}}"), &infrastructure.Spec))
	r.must(errors.Join(env.Client.Create(t.Context(), r.cluster), env.Client.Create(t.Context(), infrastructure)))

	r.machine = &clusterv1.Machine{ObjectMeta: *meta.DeepCopy(), Spec: clusterv1.MachineSpec{
		ClusterName: "a", Bootstrap: clusterv1.Bootstrap{DataSecretName: new("a")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "OpenCHAMIMachine", Name: "a"},
	}}
	r.machine.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachineSet", Name: "a", UID: "1", Controller: new(true)}}
	r.must(env.Client.Create(t.Context(), r.machine))
	conditions.Set(r.machine, metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse, Reason: "UnhealthyNode"})
	r.must(env.Client.Status().Update(t.Context(), r.machine))

	r.request = &infrav1.OpenCHAMIRemediation{ObjectMeta: meta}
	r.request.Spec.PowerCycles, r.request.Spec.TimeoutSeconds = cycles, timeoutSeconds
	r.must(controllerutil.SetOwnerReference(r.machine, r.request, env.Scheme))
	r.must(env.Client.Create(t.Context(), r.request))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *rig) start(power func(before func() error) error) (stop func()) {
	return env.StartManager(r.t, func(_ context.Context, mgr ctrl.Manager) error {
		return Setup(mgr, func(_ context.Context, _ *infrav1.OpenCHAMIMachine, before func() error) error { return power(before) }, provider.Options{})
	}, r.machine.Namespace)
}

func (r *rig) restart(before func() error) error {
	if err := before(); err != nil {
		return err
	}
	r.restarts.Add(1)
	return nil
}

func (r *rig) patch(obj client.Object, patch string) error {
	return env.Client.Patch(r.t.Context(), obj.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (r *rig) await(conditionType, pattern string) {
	r.t.Helper()
	r.Eventually(func() (string, error) {
		r.request = &infrav1.OpenCHAMIRemediation{}
		err := env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(r.machine), r.request)
		return conditions.GetReason(r.request, conditionType) + ": " + conditions.GetMessage(r.request, conditionType), err
	}).Should(MatchRegexp("^" + pattern))
	r.must(env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(r.machine), r.machine))
}

func (r *rig) expectReplaced(restarts int) {
	r.t.Helper()
	r.await(infrav1.RemediatedCondition, "Replacing: .*left to its owner")
	r.Expect(collections.IsUnhealthyAndOwnerRemediated(r.machine)).To(BeTrue())
	r.Expect(r.machine.Annotations).To(HaveKeyWithValue(infrav1.AbandonWipeAnnotation, "true"))
	r.Expect(r.restarts.Load()).To(BeEquivalentTo(restarts))
}

const expire = `{"spec": {"timeoutSeconds": 1}}`

func TestNodeIsCycledUpToTheLimitAndThenReplaced(t *testing.T) {
	r := newRig(t, 3, 1)
	r.start(r.restart)
	r.expectReplaced(3)
}

func TestNeitherALostReplyNorAMoveRepeatsAnAttempt(t *testing.T) {
	r := newRig(t, 2, 3600)
	stop := r.start(func(before func() error) error { return errors.Join(r.restart(before), errors.New("no answer")) })
	r.await(infrav1.RemediatedCondition, "PowerCycled: power cycle 1")
	stop()
	r.must(env.Client.Status().Patch(t.Context(), r.request, client.RawPatch(types.MergePatchType, []byte(`{"status": null}`))))
	r.start(r.restart)
	r.await(infrav1.RemediatedCondition, "PowerCycled: power cycle 1")
	r.Expect(r.restarts.Load()).To(BeEquivalentTo(1))
	r.Expect(collections.IsUnhealthyAndOwnerRemediated(r.machine)).To(BeFalse())
}

func TestAttemptThatWasNotMadeIsNotCounted(t *testing.T) {
	r := newRig(t, 1, 3600)
	r.start(func(before func() error) error {
		return errors.Join(before(), progress.Waitf("Unreachable", "the BMC is silent"))
	})
	r.await(infrav1.RemediatedCondition, "PowerCycleBlocked: .*the BMC is silent")
	r.must(r.patch(r.request, expire))
	r.expectReplaced(0)
	r.Expect(r.request.Spec.CycledAt).To(BeEmpty())
}

func TestPauseThatBeginsDuringTheClaimCheckStopsTheRestart(t *testing.T) {
	for name, test := range map[string]struct {
		object        func(*rig) client.Object
		patch         string
		on, off       string
		conditionType string
	}{
		"of the Cluster": {func(r *rig) client.Object { return r.cluster }, `{"spec": {"paused": %s}}`, "true", "false", clusterv1.PausedCondition},
		"of the Machine": {
			func(r *rig) client.Object { return r.machine }, `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": %s}}}`, `""`, "null", infrav1.RemediatedCondition,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1, 3600)
			object := test.object(r).DeepCopyObject().(client.Object)
			var paused atomic.Bool
			r.start(func(before func() error) error {
				if !paused.Swap(true) {
					if err := r.patch(object, fmt.Sprintf(test.patch, test.on)); err != nil {
						return err
					}
				}
				return r.restart(before)
			})
			r.await(test.conditionType, "Paused: ")
			r.Expect(r.restarts.Load()).To(BeZero())

			r.must(r.patch(object, fmt.Sprintf(test.patch, test.off)))
			r.await(infrav1.RemediatedCondition, "Resuming: ")
			r.must(r.patch(r.request, expire))
			r.expectReplaced(1)
		})
	}
}

func TestNodeThatRecoversDuringTheClaimCheckIsNotRestarted(t *testing.T) {
	r := newRig(t, 1, 1)
	healthy := r.machine.DeepCopy()
	conditions.Set(healthy, metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionTrue, Reason: "Succeeded"})
	r.start(func(before func() error) error {
		return errors.Join(env.Client.Status().Update(t.Context(), healthy), r.restart(before))
	})
	r.await(infrav1.RemediatedCondition, "NotUnhealthy: ")
	r.Expect(r.restarts.Load()).To(BeZero())
	r.Expect(r.machine.Annotations).To(BeEmpty())
}

func TestControlPlaneNodesAreRestartedOneAtATime(t *testing.T) {
	r := newRig(t, 1, 1)
	r.must(r.patch(r.machine, fmt.Sprintf(`{"metadata": {"labels": {%q: ""}}}`, clusterv1.MachineControlPlaneLabel)))
	meta := metav1.ObjectMeta{
		Namespace: r.machine.Namespace, Name: "b", Labels: map[string]string{clusterv1.ClusterNameLabel: "a", clusterv1.MachineControlPlaneLabel: ""},
	}
	restarted := &infrav1.OpenCHAMIRemediation{ObjectMeta: *meta.DeepCopy()}
	restarted.Spec.TimeoutSeconds, restarted.Spec.CycledAt = 3600, []metav1.Time{metav1.Now()}
	r.must(errors.Join(env.Client.Create(t.Context(), &clusterv1.Machine{ObjectMeta: meta, Spec: r.machine.Spec}), env.Client.Create(t.Context(), restarted)))
	r.start(r.restart)
	r.await(infrav1.RemediatedCondition, "PowerCycleBlocked: .*Machine b has yet to recover")
	r.Expect(r.restarts.Load()).To(BeZero())

	r.must(env.Client.Delete(t.Context(), restarted))
	r.expectReplaced(1)
}

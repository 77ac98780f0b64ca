package renewal

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestConfirm(t *testing.T) {
	secret := func(name, version string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
	}
	owner := func(name string, generation int64) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: generation}}
	}
	live, conflict := fake.NewClientBuilder().WithObjects(owner("kept", 2), secret("kept", "2")).Build(), Satisfy(apierrors.IsConflict)
	for why, tc := range map[string]struct {
		owner  *corev1.ConfigMap
		stored *corev1.Secret
		want   OmegaMatcher
	}{
		"current":               {owner("kept", 2), secret("kept", "2"), Succeed()},
		"a Secret yet to be":    {owner("kept", 2), secret("new", ""), Succeed()},
		"a Secret made since":   {owner("kept", 2), secret("kept", ""), conflict},
		"a Secret edited since": {owner("kept", 2), secret("kept", "1"), conflict},
		"a Secret gone since":   {owner("kept", 2), secret("gone", "1"), conflict},
		"an owner edited since": {owner("kept", 1), secret("kept", "2"), conflict},
		"an owner gone since":   {owner("gone", 2), secret("kept", "2"), conflict},
	} {
		NewWithT(t).Expect(Confirm(t.Context(), live, tc.owner, tc.stored)).To(tc.want, why)
	}
}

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
	live := fake.NewClientBuilder().WithObjects(secret("kept", "2")).Build()
	for why, tc := range map[string]struct {
		stored *corev1.Secret
		want   OmegaMatcher
	}{
		"current":       {secret("kept", "2"), Succeed()},
		"yet to be":     {secret("new", ""), Succeed()},
		"changed since": {secret("kept", "1"), Satisfy(apierrors.IsConflict)},
		"deleted since": {secret("gone", "1"), Satisfy(apierrors.IsConflict)},
	} {
		NewWithT(t).Expect(Confirm(t.Context(), live, tc.stored)).To(tc.want, why)
	}
}

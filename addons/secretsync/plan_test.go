package secretsync

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

func TestDecide(t *testing.T) {
	source := &corev1.Secret{Type: corev1.SecretTypeOpaque, Data: map[string][]byte{"token": []byte("one")}}
	source.Labels = map[string]string{"of-the-source": "x"}
	target := addonsv1.SecretCopy{Name: "n", Namespace: "ns", Labels: map[string]addonsv1.LabelValue{"a": "1"}, Annotations: map[string]addonsv1.AnnotationValue{"b": "2"}}
	settled := &corev1.Secret{Type: source.Type, Data: source.Data, ObjectMeta: metav1.ObjectMeta{
		Name: "n", Namespace: "ns",
		Labels:      map[string]string{"a": "1", addonsv1.OwnerLabel: "mark"},
		Annotations: map[string]string{"b": "2", ownLabelsAnnotation: "a", ownAnnotationsAnnotation: "b"},
	}}
	for name, c := range map[string]struct {
		found   func(*corev1.Secret)
		adopt   bool
		want    change
		refusal string
	}{
		"a settled copy is not written": {found: func(*corev1.Secret) {}, want: none},
		"an extra key goes":             {found: func(s *corev1.Secret) { s.Data["extra"] = nil }, want: update},
		"a label comes back":            {found: func(s *corev1.Secret) { delete(s.Labels, "a") }, want: update},
		"a label that left the spec goes": {want: update, found: func(s *corev1.Secret) {
			s.Labels["old"], s.Annotations[ownLabelsAnnotation] = "x", "a,old"
		}},
		"a type cannot be updated":             {found: func(s *corev1.Secret) { s.Type, s.ResourceVersion = "other", "7" }, want: replace},
		"an unmarked Secret is theirs":         {found: func(s *corev1.Secret) { s.Labels = nil }, refusal: "was not made by this object"},
		"unless it is adopted":                 {found: func(s *corev1.Secret) { s.Labels = nil }, adopt: true, want: update},
		"another object's is never adopted":    {found: func(s *corev1.Secret) { s.Labels[addonsv1.OwnerLabel] = "other" }, adopt: true, refusal: "another add-on object"},
		"one that is being deleted is awaited": {found: func(s *corev1.Secret) { s.DeletionTimestamp = new(metav1.Now()) }, refusal: "is being deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			g, found, target := NewWithT(t), settled.DeepCopy(), target
			c.found(found)
			target.Adopt = c.adopt
			wanted, how, err := decide(target, source, found, "mark")
			if c.refusal != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.refusal)))
				g.Expect(how).To(Equal(none))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(how).To(Equal(c.want))
			g.Expect(wanted).To(Equal(settled))
		})
	}
}

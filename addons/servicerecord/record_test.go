package servicerecord

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

const formatOne = `{"formatVersion":1,"instance":"shop/orders","plan":{"name":"db-1","version":"1","digest":"v1:ab"},` +
	`"cluster":{"name":"east","dedicated":true,"shape":"v1:cd"},"namespace":"Made","values":{"version":1},` +
	`"parts":[{"service":"db","group":"example.com","kind":"Database","name":"a"},{"service":"ui","release":true,"name":"b"}],"charts":{"op":"v1:ef"}}`

func holding(text string) *corev1.Secret {
	return &corev1.Secret{Data: map[string][]byte{dataKey: []byte(text)}}
}

func TestFormatOneIsReadAndWrittenWithoutLoss(t *testing.T) {
	g := NewWithT(t)
	record, err := Decode(holding(formatOne))
	g.Expect(err).NotTo(HaveOccurred())
	secret := &corev1.Secret{}
	g.Expect(record.Encode("si-1", secret)).To(Succeed())
	g.Expect(string(secret.Data[dataKey])).To(Equal(formatOne))
	g.Expect(secret.Labels).To(HaveKey("clusterctl.cluster.x-k8s.io/move"))
}

func TestWhatIsNotFormatOneIsRefusedAndNotQuoted(t *testing.T) {
	for text, says := range map[string]string{
		``:                                    "it is damaged",
		`{"formatVersion":1}`:                 "it is damaged",
		`{"formatVersion":1,"values":hunter2`: "it is damaged",
		`{"formatVersion":2,"cluster":[]}`:    "it has format 2, and this release reads format 1",
	} {
		NewWithT(t).Expect(Decode(holding(text))).Error().To(MatchError(says), text)
	}
}

func TestTheIDIsForEverAndCannotBeBorrowed(t *testing.T) {
	g := NewWithT(t)
	id := func(namespace, name string) string {
		instance := &addonsv1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		instance.Spec.OwnerID = "0123456789abcdef"
		return ID(instance)
	}
	g.Expect(id("shop", "orders")).To(Equal("si-d99f24aebe56f4a6db"))
	g.Expect([]string{id("rival", "orders"), id("shop", "copy")}).NotTo(ContainElement(id("shop", "orders")))
}

func TestAPartThatChangesServiceIsNotStale(t *testing.T) {
	moved, dropped := Part{Service: "old", Kind: "Secret", Name: "a"}, Part{Service: "old", Kind: "ConfigMap", Name: "a"}
	NewWithT(t).Expect(Without([]Part{moved, dropped}, []Part{{Service: "new", Kind: "Secret", Name: "a"}})).To(ConsistOf(dropped))
}

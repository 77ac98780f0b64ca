package apiobject

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAMemoryEndsWithItsObject(t *testing.T) {
	g := NewWithT(t)
	var memories Memories[int]
	fresh := func() *int { return new(0) }
	obj := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "1"}}
	*memories.Of(obj, fresh) = 7
	g.Expect(*memories.Of(obj, fresh)).To(Equal(7))

	obj.UID = "2"
	g.Expect(*memories.Of(obj, fresh)).To(BeZero(), "a namesake inherits nothing")

	*memories.Of(obj, fresh) = 7
	memories.Forget(client.ObjectKeyFromObject(obj))
	g.Expect(*memories.Of(obj, fresh)).To(BeZero())
}

package framework

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
)

func newClient(config *rest.Config) client.Client {
	GinkgoHelper()
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme, addonsv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme, infrav1.AddToScheme, operatorv1.AddToScheme)
	Expect(builder.AddToScheme(scheme)).To(Succeed())
	config.QPS = -1
	c, err := client.New(config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	return c
}

// NewNamespace creates a namespace whose name starts with prefix. It stays until the sandbox goes, with its Events.
func (s *Sandbox) NewNamespace(ctx context.Context, prefix string) string {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"}}
	Expect(s.Client.Create(ctx, namespace)).To(Succeed())
	return namespace.Name
}

// Edit reads the object afresh, lets change alter it, and writes the difference. It begins again if the object has
// changed meanwhile, since a merge patch replaces whole lists.
func (s *Sandbox) Edit(ctx context.Context, object client.Object, change func()) {
	GinkgoHelper()
	for {
		Expect(s.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
		before := object.DeepCopyObject().(client.Object)
		change()
		if err := s.Client.Patch(ctx, object, apiobject.LockedTo(before)); !apierrors.IsConflict(err) {
			Expect(err).NotTo(HaveOccurred())
			return
		}
	}
}

// Exists tells whether the object is in the management cluster, and reads it if so.
func (s *Sandbox) Exists(ctx context.Context, object client.Object) bool {
	GinkgoHelper()
	err := s.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return err == nil
}

// Conditioned is an object with conditions.
type Conditioned interface {
	client.Object
	conditions.Getter
}

// Condition returns a function for Eventually and Consistently that reads one of the object's conditions.
// A missing condition is empty.
func (s *Sandbox) Condition(object Conditioned, conditionType string) func(context.Context) (metav1.Condition, error) {
	return func(ctx context.Context) (metav1.Condition, error) {
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return metav1.Condition{}, err
		}
		if condition := conditions.Get(object, conditionType); condition != nil {
			return *condition, nil
		}
		return metav1.Condition{}, nil
	}
}

// BeTrueCondition matches a true condition.
func BeTrueCondition() OmegaMatcher { return HaveField("Status", metav1.ConditionTrue) }

// BeBlockedBy matches a condition that is not true, has the reason, and has all the words in its message.
func BeBlockedBy(reason string, words ...string) OmegaMatcher {
	matchers := []OmegaMatcher{Not(BeTrueCondition()), HaveField("Reason", reason)}
	for _, word := range words {
		matchers = append(matchers, HaveField("Message", ContainSubstring(word)))
	}
	return And(matchers...)
}

// Objects returns a namespace's Secrets, and its objects of every Cluster API and provider kind.
func (s *Sandbox) Objects(ctx context.Context, namespace string) []unstructured.Unstructured {
	GinkgoHelper()
	var objects []unstructured.Unstructured
	for _, kind := range s.clusterAPIKinds(ctx) {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		Expect(s.Client.List(ctx, list, client.InNamespace(namespace))).To(Succeed())
		objects = append(objects, list.Items...)
	}
	return objects
}

// ResourceVersions maps each of a namespace's Objects, as Kind/name, to its resourceVersion.
func (s *Sandbox) ResourceVersions(ctx context.Context, namespace string) map[string]string {
	GinkgoHelper()
	versions := map[string]string{}
	for _, object := range s.Objects(ctx, namespace) {
		versions[nameOf(&object)] = object.GetResourceVersion()
	}
	return versions
}

// clusterAPIKinds asks the API server, so that a kind added later cannot be overlooked. It asks once, as CRDs are large.
func (s *Sandbox) clusterAPIKinds(ctx context.Context) []schema.GroupVersionKind {
	GinkgoHelper()
	secrets := corev1.SchemeGroupVersion.WithKind("Secret")
	if s.kinds == nil {
		crds := &apiextensionsv1.CustomResourceDefinitionList{}
		Expect(s.Client.List(ctx, crds)).To(Succeed())
		for _, crd := range crds.Items {
			if strings.HasSuffix(crd.Spec.Group, clusterv1.GroupVersion.Group) && crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
				s.kinds = append(s.kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Status.StoredVersions[0], Kind: crd.Spec.Names.Kind})
			}
		}
	}
	return append([]schema.GroupVersionKind{secrets}, s.kinds...)
}

func nameOf(object *unstructured.Unstructured) string {
	return fmt.Sprintf("%s/%s", object.GetKind(), object.GetName())
}

package localcluster

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// injectAnnotation names a Certificate as namespace/name.
const injectAnnotation = "cert-manager.io/inject-ca-from"

var injectableKinds = []schema.GroupVersionKind{
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: kindCRD},
	admissionv1.SchemeGroupVersion.WithKind(kindMutatingWebhook),
	admissionv1.SchemeGroupVersion.WithKind(kindValidatingWebhook),
}

// injector stands in for cert-manager's CA injector, for one kind.
type injector struct {
	server    *APIServer
	authority *authority
	kind      schema.GroupVersionKind
}

func (i injector) addTo(mgr manager.Manager) error {
	annotated := predicate.NewPredicateFuncs(func(object client.Object) bool { return object.GetAnnotations()[injectAnnotation] != "" })
	changed := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	return builder.ControllerManagedBy(mgr).Named("injector-"+strings.ToLower(i.kind.Kind)).
		For(ofKind(i.kind), builder.OnlyMetadata, builder.WithPredicates(annotated, changed)).
		Complete(i)
}

// Reconcile puts the issuer's CA into an object once the Certificate that it names exists.
func (i injector) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := ofKind(i.kind)
	if err := i.server.client.Get(ctx, request.NamespacedName, object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	injected := object.DeepCopy()
	if err := setCABundle(injected, i.authority.certPEM); err != nil || equality.Semantic.DeepEqual(object, injected) {
		return reconcile.Result{}, err
	}
	err := i.server.client.Get(ctx, certificateOf(object), ofKind(certificateKind))
	if apierrors.IsNotFound(err) {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, i.server.client.Update(ctx, injected)
}

// injectAhead does the injector's work before an object is applied together with its Certificate.
// That saves the API server from validating and rebuilding each CRD a second time.
func (s *APIServer) injectAhead(object *unstructured.Unstructured, companions []*unstructured.Unstructured) error {
	if s.issuer == nil || !slices.Contains(injectableKinds, object.GroupVersionKind()) {
		return nil
	}
	if !slices.ContainsFunc(companions, func(other *unstructured.Unstructured) bool {
		return other.GroupVersionKind() == certificateKind && client.ObjectKeyFromObject(other) == certificateOf(object)
	}) {
		return nil
	}
	return setCABundle(object, s.issuer.certPEM)
}

func certificateOf(object client.Object) client.ObjectKey {
	namespace, name, _ := strings.Cut(object.GetAnnotations()[injectAnnotation], "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}

// setCABundle sets the CA of a CRD's conversion webhook, or of each webhook in a configuration.
func setCABundle(object *unstructured.Unstructured, caPEM []byte) error {
	field, _, err := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook")
	listed, _ := object.Object["webhooks"].([]any)
	for _, webhook := range append([]any{field}, listed...) {
		if fields, ok := webhook.(map[string]any); ok {
			err = errors.Join(err, unstructured.SetNestedField(fields, base64.StdEncoding.EncodeToString(caPEM), "clientConfig", "caBundle"))
		}
	}
	return err
}

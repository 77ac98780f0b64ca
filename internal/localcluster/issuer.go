package localcluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	certificateNameAnnotation = "cert-manager.io/certificate-name"
	caKey                     = "ca.crt"
)

var certificateKind = schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"}

// issuer stands in for cert-manager's controller. One authority signs every Certificate, whatever Issuer it names.
type issuer struct {
	server    *APIServer
	authority *authority
}

func (i issuer) addTo(mgr manager.Manager) error {
	toCertificate := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, secret client.Object) []reconcile.Request {
		if name := secret.GetAnnotations()[certificateNameAnnotation]; name != "" {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: secret.GetNamespace(), Name: name}}}
		}
		return nil
	})
	return builder.ControllerManagedBy(mgr).Named("issuer").
		For(ofKind(certificateKind), builder.OnlyMetadata).
		WatchesMetadata(&corev1.Secret{}, toCertificate).
		Complete(i)
}

// Reconcile keeps a serving certificate for the right names in a Certificate's Secret.
func (i issuer) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	certificate := ofKind(certificateKind)
	if err := i.server.client.Get(ctx, request.NamespacedName, certificate); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	secretName, _, nameErr := unstructured.NestedString(certificate.Object, "spec", "secretName")
	dnsNames, _, dnsErr := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	if secretName == "" || len(dnsNames) == 0 {
		return reconcile.Result{}, reconcile.TerminalError(errors.Join(errors.New("a Certificate needs spec.secretName and spec.dnsNames"), nameErr, dnsErr))
	}

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: secretName}, Type: corev1.SecretTypeTLS}
	_, err := controllerutil.CreateOrUpdate(ctx, i.server.client, secret, func() error {
		if i.isCurrent(secret, dnsNames) {
			return nil
		}
		pair, err := i.authority.issue(&x509.Certificate{DNSNames: dnsNames}, x509.ExtKeyUsageServerAuth)
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, certificateNameAnnotation, request.Name)
		secret.Data = map[string][]byte{corev1.TLSCertKey: pair.cert, corev1.TLSPrivateKeyKey: pair.key, caKey: i.authority.certPEM}
		return err
	})
	return reconcile.Result{}, err
}

func (i issuer) isCurrent(secret *corev1.Secret, dnsNames []string) bool {
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	return err == nil && slices.Equal(pair.Leaf.DNSNames, dnsNames) && bytes.Equal(secret.Data[caKey], i.authority.certPEM)
}

func ofKind(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

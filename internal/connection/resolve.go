package connection

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// tunable is a kind of connection that can name a proxy and limit its calls.
type tunable interface {
	Tuning() (proxy shared.Proxy, maxConcurrentCalls int32)
}

// withOtherSecrets is a kind of connection that names Secrets in fields of its own.
type withOtherSecrets interface {
	OtherSecrets() []string
}

// SecretGetter reads a Secret with its contents.
type SecretGetter = func(client.ObjectKey) (*corev1.Secret, error)

// fullSpec is all that a connection of any kind can say.
type fullSpec struct {
	shared.ConnectionSpec
	proxy              shared.Proxy
	maxConcurrentCalls int32
}

func specOf(conn Object) fullSpec {
	spec := fullSpec{ConnectionSpec: conn.Connection()}
	if tuned, ok := conn.(tunable); ok {
		spec.proxy, spec.maxConcurrentCalls = tuned.Tuning()
	}
	return spec
}

// SecretsOf returns the Secrets that a connection names.
func SecretsOf(conn Object) []client.ObjectKey {
	spec := specOf(conn)
	names := []string{spec.SecretRef.Name, spec.proxy.SecretRef.Name}
	if other, ok := conn.(withOtherSecrets); ok {
		names = append(names, other.OtherSecrets()...)
	}
	var keys []client.ObjectKey
	for i, name := range names {
		if name != "" && !slices.Contains(names[:i], name) {
			keys = append(keys, client.ObjectKey{Namespace: conn.GetNamespace(), Name: name})
		}
	}
	return keys
}

// SecretValue returns a value of a Secret in the connection's namespace, or a progress.Wait if it has none.
func SecretValue(conn Object, name, key string, read SecretGetter) (string, error) {
	secret, err := read(client.ObjectKey{Namespace: conn.GetNamespace(), Name: name})
	if err != nil {
		return "", secretError(name, err)
	}
	if text := CleanText(string(secret.Data[key])); text != "" {
		return text, nil
	}
	return "", progress.Waitf(shared.InvalidConnectionReason, "Secret %s has no value under the key %q", name, key)
}

// Resolve joins a connection with its Secrets. What the user has to correct is a progress.Wait.
func Resolve(conn Object, defaultKey string, read SecretGetter) (Settings, error) {
	value := func(ref shared.SecretKeyReference, defaultKey string) (string, error) {
		return SecretValue(conn, ref.Name, ref.KeyOr(defaultKey), read)
	}

	spec := specOf(conn)
	settings := Settings{Endpoint: spec.Endpoint, Proxy: spec.proxy.URL, MaxConcurrentCalls: int(spec.maxConcurrentCalls)}
	var err error
	if settings.CA, err = ParseCA(spec.CA); err != nil {
		return Settings{}, progress.Waitf(shared.InvalidConnectionReason, "spec.ca is unusable: %v", err)
	}
	if settings.Credential, err = value(spec.SecretRef, defaultKey); err != nil || spec.proxy.SecretRef.Name == "" {
		return settings, err
	}
	if settings.ProxyCredential, err = value(spec.proxy.SecretRef, shared.DefaultProxyKey); err != nil {
		return Settings{}, err
	}
	if spec.proxy.SecretRef.Name == spec.SecretRef.Name && spec.proxy.SecretRef.KeyOr(shared.DefaultProxyKey) == spec.SecretRef.KeyOr(defaultKey) {
		return Settings{}, progress.Waitf(shared.InvalidConnectionReason,
			"spec.proxy.secretRef names the back end's own credential, which the proxy must not get; give it another key")
	}
	return settings, nil
}

func secretError(name string, err error) error {
	if apierrors.IsNotFound(err) {
		return progress.Waitf(shared.InvalidConnectionReason, "Secret %s does not exist; create it", name)
	}
	return fmt.Errorf("reading Secret %s: %w", name, err)
}

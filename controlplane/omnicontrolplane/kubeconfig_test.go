package omnicontrolplane

import (
	"net/url"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/renewal"
)

func TestKubeconfigDue(t *testing.T) {
	issued := time.Unix(1_800_000_000, 0)
	storedFor := func(granted time.Duration) *corev1.Secret {
		claims := jwt.MapClaims{"iat": issued.Unix(), "exp": issued.Add(granted).Unix(), "cluster_uuid": "uuid"}
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("key"))
		if err != nil {
			t.Fatal(err)
		}
		text, err := omni.Kubeconfig{Server: &url.URL{Scheme: "https", Host: "example.com"}, CA: "ca", Token: token}.Marshal("prod")
		if err != nil {
			t.Fatal(err)
		}
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{lifetimeAnnotation: "1h0m0s"}}, Data: map[string][]byte{"value": text}}
	}
	for why, test := range map[string]struct {
		stored   *corev1.Secret
		lifetime time.Duration
		want     time.Time
	}{
		"half-way":                {storedFor(time.Hour), time.Hour, issued.Add(30 * time.Minute)},
		"Omni cut the life short": {storedFor(10 * time.Minute), time.Hour, issued.Add(5 * time.Minute)},
		"another lifetime":        {storedFor(time.Hour), time.Minute, issued.Add(10 * time.Second)},
		"no Secret":               {stored: &corev1.Secret{}},
		"a damaged Secret":        {stored: &corev1.Secret{Data: map[string][]byte{"value": []byte("{")}}},
	} {
		wish, pace := renewal.Wish{ClusterUUID: "uuid", CA: "ca"}, &renewal.Pace{}
		wish.Lifetime = test.lifetime
		pace.Stored(issued)
		if got := kubeconfigDue(pace, wish, test.stored); !got.Equal(test.want) {
			t.Errorf("%s: got %v, want %v", why, got, test.want)
		}
	}
}

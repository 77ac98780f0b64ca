package omnicontrolplane

import (
	"net/url"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/internal/omni"
)

func TestRenewAt(t *testing.T) {
	issued := time.Unix(1_800_000_000, 0)
	fitting := tokenWish{clusterUUID: "uuid", ca: "ca", lifetime: time.Hour, lastIssued: issued}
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
	whole, halfWay, soon := storedFor(time.Hour), issued.Add(30*time.Minute), issued.Add(renewalPause)
	for why, test := range map[string]struct {
		stored *corev1.Secret
		change func(*tokenWish)
		want   time.Time
	}{
		"half-way":                {stored: whole, want: halfWay},
		"after a restart too":     {whole, func(w *tokenWish) { w.lastIssued = time.Time{} }, halfWay},
		"Omni cut the life short": {stored: storedFor(10 * time.Minute), want: issued.Add(5 * time.Minute)},
		"no Secret":               {stored: &corev1.Secret{}},
		"a damaged Secret":        {stored: &corev1.Secret{Data: map[string][]byte{"value": []byte("{")}}},
		"the cluster was remade":  {whole, func(w *tokenWish) { w.clusterUUID = "other" }, soon},
		"another CA":              {whole, func(w *tokenWish) { w.ca = "" }, soon},
		"another lifetime":        {whole, func(w *tokenWish) { w.lifetime = time.Minute }, soon},
		"Omni's clock is behind":  {whole, func(w *tokenWish) { w.lastIssued = halfWay }, halfWay.Add(renewalPause)},
	} {
		wish := fitting
		if test.change != nil {
			test.change(&wish)
		}
		if got := wish.renewAt(test.stored); !got.Equal(test.want) {
			t.Errorf("%s: got %v, want %v", why, got, test.want)
		}
	}
}

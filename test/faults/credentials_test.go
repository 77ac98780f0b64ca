package faults_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"regexp"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// credentialPatterns find, by the key of a Secret, the credentials in its value.
var credentialPatterns = map[string][]*regexp.Regexp{
	"auth":              {regexp.MustCompile(`:(\S{16,})`)},
	"serviceAccountKey": {regexp.MustCompile(`(\S{16,})`)},
	"password":          {regexp.MustCompile(`(\S{16,})`)},
	"token":             {regexp.MustCompile(`(\S{16,})`)},
	"kubeconfig":        {regexp.MustCompile(`token: (\S+)`)},
	"value":             {regexp.MustCompile(`token: (\S+)`), regexp.MustCompile(`jointoken=([^\s&"]+)`)},
}

func (r *run) collectCredentials() {
	secrets := &corev1.SecretList{}
	if err := management.cache.List(context.Background(), secrets, client.InNamespace(r.namespace), client.UnsafeDisableDeepCopy); err != nil {
		r.violate("listing Secrets: %v", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets.Items {
		if r.secretsRead.Has(secret.ResourceVersion) {
			continue
		}
		r.secretsRead.Insert(secret.ResourceVersion)
		for key, value := range secret.Data {
			for _, pattern := range credentialPatterns[key] {
				if match := pattern.FindSubmatch(value); match != nil {
					r.credentials.Insert(string(match[1]), base64.StdEncoding.EncodeToString(match[1]))
					r.patternsMet.Insert(key + " " + pattern.String())
				}
			}
		}
	}
}

// expectCredentialsKnown keeps the search from going blind. Every cluster has Omni's key, a kubeconfig and a join token.
func (r *run) expectCredentialsKnown() {
	r.t.Helper()
	r.collectCredentials()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Expect(sets.List(r.patternsMet)).To(ContainElements(HavePrefix("serviceAccountKey "), HavePrefix("value token"), HavePrefix("value jointoken")))
}

// shownCredential looks through all that the providers have logged, or written to any kind but Secrets.
func (r *run) shownCredential() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for place, text := range map[string][]byte{"a log": r.journal.Bytes(), "an event, a status or a spec": r.published.Bytes()} {
		for credential := range r.credentials {
			if at := bytes.Index(text, []byte(credential)); at >= 0 {
				return fmt.Errorf("%s shows a credential, after %q", place, text[max(0, at-120):at])
			}
		}
	}
	return nil
}

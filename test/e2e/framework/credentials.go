package framework

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// credentialPatterns finds, by the key of a Secret, the credentials in its value.
var credentialPatterns = map[string][]*regexp.Regexp{
	// The sandbox's own password is an ordinary word, so only a long one is looked for by itself.
	"auth":              {regexp.MustCompile(`(\S+)`), regexp.MustCompile(`:(\S{16,})`)},
	"serviceAccountKey": {regexp.MustCompile(`(\S+)`)},
	"kubeconfig":        {regexp.MustCompile(`token: (\S+)`)},
	// A BMC's or a service's password, and OpenCHAMI's JWT.
	"password": {regexp.MustCompile(`(\S{16,})`)},
	"token":    {regexp.MustCompile(`(eyJ\S+)`)},
	// A kubeconfig, or bootstrap data.
	"value": {regexp.MustCompile(`token: (\S+)`), regexp.MustCompile(`jointoken=([^\s&"]+)`)},
}

// Credentials returns the passwords, keys and tokens that the management cluster's Secrets hold, or held at an earlier call.
func (s *Sandbox) Credentials(ctx context.Context) []string {
	GinkgoHelper()
	secrets := &corev1.SecretList{}
	Expect(s.Client.List(ctx, secrets)).To(Succeed())
	for _, secret := range secrets.Items {
		// Basic authentication sends the pair in base64, where neither part can be found.
		if user, password := secret.Data["username"], secret.Data["password"]; len(user) > 0 && len(password) > 0 {
			s.credentials.Insert(string(user) + ":" + string(password))
		}
		for key, value := range secret.Data {
			for _, pattern := range credentialPatterns[key] {
				if match := pattern.FindSubmatch(value); match != nil {
					s.credentials.Insert(string(match[1]))
				}
			}
		}
	}
	return s.credentials.UnsortedList()
}

// ExpectNoCredentialShown checks that none of the Credentials, plain or in base64, is in a manager's log, an
// Event, or an object that is not a Secret.
func (s *Sandbox) ExpectNoCredentialShown(ctx context.Context) {
	GinkgoHelper()
	forbidden := []string{"PRIVATE KEY"}
	for _, credential := range s.Credentials(ctx) {
		forbidden = append(forbidden, credential, base64.StdEncoding.EncodeToString([]byte(credential)))
	}
	for place, text := range s.publicTexts(ctx) {
		for _, credential := range forbidden {
			Expect(strings.Contains(text, credential)).To(BeFalse(), "%s shows the credential %.40q", place, credential)
		}
	}
}

func (s *Sandbox) publicTexts(ctx context.Context) map[string]string {
	GinkgoHelper()
	events := &corev1.EventList{}
	Expect(s.Client.List(ctx, events)).To(Succeed())
	texts := map[string]string{"an Event": asJSON(events)}

	for _, object := range s.Objects(ctx, corev1.NamespaceAll) {
		if object.GetKind() != "Secret" {
			texts[object.GetNamespace()+"/"+nameOf(&object)] = asJSON(object.Object)
		}
	}

	logs := s.managerLogs()
	Expect(logs).NotTo(BeEmpty(), "the managers' logs were not found")
	for _, path := range logs {
		text, err := os.ReadFile(path)
		Expect(err).NotTo(HaveOccurred())
		texts[path] = string(text)
	}
	return texts
}

func asJSON(value any) string {
	GinkgoHelper()
	text, err := json.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

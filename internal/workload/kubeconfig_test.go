package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func kubeconfigWith(cluster, user string) string {
	return fmt.Sprintf(`# For the east cluster.
apiVersion: v1
kind: Config
current-context: x
contexts:
- {name: x, context: {cluster: c, user: u}}
clusters:
- {name: c, cluster: {server: "https://east.example", %s}}
users:
- {name: u, user: {%s}}
- {name: unused, user: {exec: {command: login}}}
`, cluster, user)
}

func TestParseKubeconfigReadsFilesAsPeopleSaveThem(t *testing.T) {
	clean := kubeconfigWith("", "token: hunter2")
	for name, text := range map[string]string{
		"clean":                   clean,
		"CRLF and a BOM":          "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"one context, not chosen": strings.Replace(clean, "current-context: x\n", "", 1),
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(ParseKubeconfig([]byte(text))).To(And(
				HaveField("Host", "https://east.example"), HaveField("BearerToken", "hunter2"), HaveField("ExecProvider", BeNil())))
		})
	}
}

func TestParseKubeconfigRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	NewWithT(t).Expect(os.WriteFile(file, []byte("hunter2"), 0o600)).To(Succeed())
	for message, text := range map[string]string{
		"exec would run a program":                kubeconfigWith("", "exec: {command: login, args: [hunter2]}"),
		"auth-provider would run a plugin":        kubeconfigWith("", "auth-provider: {name: oidc}"),
		"tokenFile would read a file":             kubeconfigWith("", "tokenFile: "+file),
		"client-certificate would read a file":    kubeconfigWith("", "client-certificate: "+file),
		"client-key would read a file":            kubeconfigWith("", "client-key: "+file),
		"certificate-authority would read a file": kubeconfigWith("certificate-authority: "+file, "token: hunter2"),
		"proxy-url":                     kubeconfigWith(`proxy-url: "ftp://user:hunter2@proxy.example"`, "token: t"),
		"current-context does not name": strings.Replace(kubeconfigWith("", "token: hunter2"), "current-context: x", "current-context: z", 1),
		"not a kubeconfig":              "hunter2: [",
	} {
		t.Run(message, func(t *testing.T) {
			NewWithT(t).Expect(ParseKubeconfig([]byte(text))).Error().To(MatchError(And(ContainSubstring(message), Not(ContainSubstring("hunter2")))))
		})
	}
}

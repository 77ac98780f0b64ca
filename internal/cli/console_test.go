package cli_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	"github.com/omnebula/omnebula/internal/cli"
	"github.com/omnebula/omnebula/internal/console/issuertest"
)

// The tests of internal/console have an API server. These need only its name, and a kubeconfig without a user.
const addressOnlyKubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "console",
"clusters": [{"name": "management", "cluster": {"server": "https://127.0.0.1:1"}}],
"contexts": [{"name": "console", "context": {"cluster": "management", "user": ""}}]}`

func consoleFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// startConsole returns a function that reads the next line of output to match a pattern, and one that ends the command.
func startConsole(t *testing.T, input io.Reader, args ...string) (await func(pattern string) string, stop func() error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	cmd, done := cli.New(), make(chan error, 1)
	cmd.SetArgs(append([]string{"console", "--kubeconfig", consoleFile(t, addressOnlyKubeconfig)}, args...))
	cmd.SetIn(input)
	cmd.SetOut(writer)
	cmd.SetErr(writer)
	go func() {
		done <- cmd.ExecuteContext(ctx)
		_ = writer.Close()
	}()
	lines := bufio.NewScanner(reader)
	await = func(pattern string) string {
		t.Helper()
		for lines.Scan() {
			if match := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); match != nil {
				return match[1]
			}
		}
		t.Fatalf("the console ended before printing %s: %v", pattern, <-done)
		return ""
	}
	return await, func() error {
		cancel()
		_ = reader.Close()
		return <-done
	}
}

func TestALocalConsolePrintsLinksAndKeepsATokenFile(t *testing.T) {
	const link = `^(http://127\.0\.0\.1:\d+/#token=\w+)$`
	g, tokenFile := NewWithT(t), filepath.Join(t.TempDir(), "token")
	await, stop := startConsole(t, strings.NewReader("\n"), "--token-file", tokenFile)
	first := await(link)
	g.Expect(await(link)).NotTo(Equal(first))

	g.Expect(os.Stat(tokenFile)).To(HaveField("Mode()", os.FileMode(0o600)))
	token, err := os.ReadFile(tokenFile)
	g.Expect(err).NotTo(HaveOccurred())
	address, _, _ := strings.Cut(first, "/#")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/api/v1/links", nil)
	g.Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	g.Expect(http.DefaultClient.Do(request)).To(HaveHTTPBody(ContainSubstring("#token="))) //nolint:bodyclose // The matcher closes it.

	g.Expect(stop()).To(Succeed())
	g.Expect(tokenFile).NotTo(BeAnExistingFile())
}

func TestAClosedTerminalLeavesNoTokenFile(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the tests run under nohup, which the console respects")
	}
	g, tokenFile := NewWithT(t), filepath.Join(t.TempDir(), "token")
	await, stop := startConsole(t, strings.NewReader(""), "--token-file", tokenFile)
	await(`(#token=)`)
	g.Expect(tokenFile).To(BeAnExistingFile())
	g.Expect(syscall.Kill(os.Getpid(), syscall.SIGHUP)).To(Succeed())
	g.Eventually(func() string { return tokenFile }, time.Minute).ShouldNot(BeAnExistingFile())
	g.Expect(stop()).To(Succeed())
}

func TestASharedConsoleServesTLSWithoutACredential(t *testing.T) {
	g := NewWithT(t)
	issuer, err := issuertest.Start()
	g.Expect(err).NotTo(HaveOccurred())
	defer issuer.Close()
	certificate, key, err := cert.GenerateSelfSignedCertKey("console.example.com", nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	await, stop := startConsole(t, strings.NewReader(""), "--listen", "127.0.0.1:0", "--url", "https://console.example.com",
		"--tls-cert-file", consoleFile(t, string(certificate)), "--tls-key-file", consoleFile(t, string(key)),
		"--oidc-issuer-url", issuer.URL, "--oidc-client-id", issuertest.ClientID, "--oidc-ca-file", consoleFile(t, string(issuer.CA)),
		"--oidc-client-secret-file", consoleFile(t, issuertest.ClientSecret+"\r\n"))

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+await(`address=(\S+)`)+"/auth/login", nil)
	g.Expect(err).NotTo(HaveOccurred())
	request.Host = "console.example.com"
	transport := &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{ServerName: request.Host, RootCAs: x509.NewCertPool()}}
	transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificate)
	response, err := transport.RoundTrip(request)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(response.Body.Close()).To(Succeed())
	g.Expect(response).To(HaveHTTPHeaderWithValue("Location", HavePrefix(issuer.URL)))
	g.Expect(response.ProtoMajor).To(Equal(2), "over HTTP/1, a browser holds only six event streams")
	g.Expect(stop()).To(Succeed())
}

func TestConsoleMistakesSayWhy(t *testing.T) {
	const shared = "--oidc-issuer-url https://127.0.0.1:1 --oidc-client-id c --url https://console.example.com --listen 127.0.0.1:0 "
	precious := consoleFile(t, "precious")
	for flags, want := range map[string]string{
		"--listen 0.0.0.0:0":                    "not a loopback address",
		"--listen 8080":                         "write host:port",
		"--url https://console.example.com":     "needs --oidc-issuer-url",
		"--catalog-namespace Platform":          "cannot be a namespace's name",
		"--token-file " + precious:              "exists",
		"--oidc-issuer-url https://127.0.0.1:1": "needs --oidc-client-id, --url and --listen",
		shared + "--token-file token":           "is for a local console",
		shared + "--tls-cert-file tls.crt":      "give both",
		shared + "--oidc-ca-file " + precious:   "no PEM certificate",
	} {
		_, err := run(t, "console --kubeconfig "+consoleFile(t, addressOnlyKubeconfig)+" "+flags, "")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), flags)
	}
	NewWithT(t).Expect(os.ReadFile(precious)).To(BeEquivalentTo("precious"))
}

func TestTheConsolesDescriptionIsPrinted(t *testing.T) {
	NewWithT(t).Expect(run(t, "console openapi", "")).To(ContainSubstring(`"operationId": "createCluster"`))
}

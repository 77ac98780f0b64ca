package connection

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func newCA(t *testing.T) (certificate, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return encodePEM("CERTIFICATE", der), encodePEM("PRIVATE KEY", private)
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func toBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestParseCAReadsFilesAsPeopleSaveThem(t *testing.T) {
	a, _ := newCA(t)
	b, _ := newCA(t)
	windows := func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }
	for why, text := range map[string]string{
		"clean":                     a + b,
		"no final newline":          strings.TrimSpace(a + b),
		"comments":                  "# root\n" + a + "\nsubject=b\n" + b,
		"CRLF and a BOM":            windows(a + b),
		"two such files joined":     windows(a) + windows(b),
		"base64":                    toBase64(a+b) + "\n",
		"wrapped base64 of Windows": regexp.MustCompile(".{76}").ReplaceAllString(toBase64(windows(a+b)), "$0\r\n"),
	} {
		if got, err := ParseCA(text); got != a+b || err != nil {
			t.Errorf("%s: got %q and %v", why, got, err)
		}
	}
	if got, err := ParseCA(" \r\n"); got != "" || err != nil {
		t.Errorf("blank: got %q and %v", got, err)
	}
}

func TestParseCARefusals(t *testing.T) {
	certificate, key := newCA(t)
	half := certificate[:len(certificate)/2]
	for text, want := range map[string]string{
		certificate + key:         "block 2 is a PRIVATE KEY",
		toBase64(key):             "block 1 is a PRIVATE KEY",
		half:                      "only 0 of its 1 PEM blocks are whole",
		certificate + half:        "only 1 of its 2 PEM blocks are whole",
		half + "\n" + certificate: "only 1 of its 2 PEM blocks are whole",
		"ca.pem":                  "no PEM certificate",

		encodePEM("CERTIFICATE", []byte("junk")): "certificate 1:",
	} {
		got, err := ParseCA(text)
		if message := fmt.Sprint(err); got != "" || !strings.Contains(message, want) || strings.Contains(message, strings.Split(key, "\n")[1]) {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestSettingsPrintNoCredential(t *testing.T) {
	if text := fmt.Sprintf("%+v", Settings{Endpoint: "https://example.com", Credential: "hunter2"}); strings.Contains(text, "hunter2") {
		t.Errorf("got %s", text)
	}
}

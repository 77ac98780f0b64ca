package seedvm

import (
	"encoding/base64"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestASpecOfAnySizeComesBackWholeOrNotAtAll(t *testing.T) {
	g, key, source := NewWithT(t), newSpecKey(), rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 20 {
		content := make([]byte, random.IntN(3*pieceSize))
		_, _ = source.Read(content)
		sealed, err := seal(key, forOrder, content)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(unfitForGate.MatchString(sealed)).To(BeFalse())
		pieces, err := splitSpec(sealed)
		g.Expect(err).NotTo(HaveOccurred())
		variables := map[string]string{}
		for i, piece := range pieces {
			variables[specVariable+strconv.Itoa(i)] = piece
		}
		g.Expect(open[[]byte](key, forOrder, joinSpec(func(name string) string { return variables[name] }))).To(Equal(content))
		g.Expect(open[[]byte](key, forOrder, sealed[:random.IntN(len(sealed))])).Error().To(HaveOccurred())
	}
	g.Expect(splitSpec(strings.Repeat("a", maxSpecSize+1))).Error().To(MatchError(ContainSubstring("room for 768")))
	g.Expect(open[[]byte](key, forOrder, "v2.AAAA")).Error().To(MatchError(ContainSubstring("same release")))
}

func TestTheKeyGoesOnlyToAnAgentThatHasReadTheContext(t *testing.T) {
	g, key := NewWithT(t), newSpecKey()
	ours, err := (&agent{Agent: Agent{Dir: t.TempDir()}}).identity()
	g.Expect(err).NotTo(HaveOccurred())
	another, err := handoverKEM().GenerateKey()
	g.Expect(err).NotTo(HaveOccurred())

	handover, err := handOver(key, offer(ours.PublicKey(), "code"), "code")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(takeOver(ours, handover)).To(Equal(key))
	g.Expect(takeOver(another, handover)).Error().To(HaveOccurred())
	for _, offered := range []string{offer(another.PublicKey(), "another code"), "v1.", ""} {
		g.Expect(handOver(key, offered, "code")).Error().To(HaveOccurred())
	}
}

func TestRedactor(t *testing.T) {
	const password, pem = `p&ss "word"`, "-----BEGIN KEY-----\nline-of-a-key\n"
	r := newRedactor([]string{"", "1", "tenant:" + password, pem})
	for text, want := range map[string]string{
		"1 VM of tenant":                                  "1 VM of tenant",
		"as tenant:" + password:                           "as REDACTED",
		"with " + password + ".":                          "with REDACTED.",
		strconv.Quote(password):                           `"REDACTED"`,
		url.QueryEscape(password):                         "REDACTED",
		"bad line line-of-a-key":                          "bad line REDACTED",
		"https://a:b@host/p?sig=x":                        "https://host/p?",
		base64.RawStdEncoding.EncodeToString([]byte(pem)): "REDACTED",
	} {
		NewWithT(t).Expect(r.clean(text)).To(Equal(want))
	}
}

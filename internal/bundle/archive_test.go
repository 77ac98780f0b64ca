package bundle

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// forge writes a bundle of one file with good checksums, whatever change does to it.
func forge(t *testing.T, change func(*writer, *Item)) []byte {
	g := NewWithT(t)
	file, err := os.Create(filepath.Join(t.TempDir(), "bundle"))
	g.Expect(err).NotTo(HaveOccurred())
	w, err := newWriter(file)
	g.Expect(err).NotTo(HaveOccurred())
	d, err := w.addBlob("", strings.NewReader("content"))
	g.Expect(err).NotTo(HaveOccurred())
	item := Item{Kind: File, Name: "disk"}.holding(d)
	change(w, &item)
	g.Expect(w.finish(Index{Items: []Item{item}})).NotTo(BeZero())
	g.Expect(file.Close()).To(Succeed())
	data, err := os.ReadFile(file.Name())
	g.Expect(err).NotTo(HaveOccurred())
	return data
}

func unpack(t *testing.T, data []byte, dir string) error {
	path := filepath.Join(dir, "bundle")
	NewWithT(t).Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	defer func() { _ = os.Remove(path) }()
	b, err := Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = b.Close() }()
	return b.Unpack(t.Context(), filepath.Join(dir, "out"), io.Discard)
}

func TestAnyChangeIsNoticed(t *testing.T) {
	g, dir, good := NewWithT(t), t.TempDir(), forge(t, func(*writer, *Item) {})
	for i := range good {
		altered := slices.Clone(good)
		altered[i] ^= 1 << (i % 8)
		g.Expect(unpack(t, altered, dir)).NotTo(Succeed(), "byte %d", i)
		if i > len(versionEntry) && i%16 == 0 {
			g.Expect(unpack(t, good[:i], dir)).To(MatchError(errTruncated), "%d bytes", i)
		}
	}
	g.Expect(unpack(t, slices.Concat(good, []byte{0}), dir)).To(MatchError(ContainSubstring("follow its end")))
	g.Expect(unpack(t, nil, dir)).To(MatchError(ContainSubstring("not a file that `omnebula bundle create` wrote")))
	g.Expect(unpack(t, bytes.Replace(good, []byte("1\n"), []byte("2\n"), 1), dir)).To(MatchError(ContainSubstring(`has format "2"`)))
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
	g.Expect(unpack(t, good, dir)).To(Succeed())
}

func TestBadContentWithGoodChecksumsIsRefused(t *testing.T) {
	for want, change := range map[string]func(*writer, *Item){
		`"../../x" is not a plain`: func(_ *writer, item *Item) { item.Name = "../../x" },
		`"/x" is not a plain`:      func(_ *writer, item *Item) { item.Name = "/x" },
		`".." is not a plain`:      func(_ *writer, item *Item) { item.Name = ".." },
		"unknown kind":             func(_ *writer, item *Item) { item.Kind = "../x" },
		"not a valid repository":   func(_ *writer, item *Item) { item.Kind, item.Name = Image, "../other" },
		"invalid tag":              func(_ *writer, item *Item) { item.Kind, item.Tag = Image, "../v1" },
		"provider's name and type": func(_ *writer, item *Item) { item.Kind, item.Tag = Provider, "v1" },
		"the bundle lacks":         func(_ *writer, item *Item) { item.Digest = digestOf(nil) },
		"content was altered":      func(_ *writer, item *Item) { item.Size++ },
		"does not account for 1":   func(w *writer, _ *Item) { _, _ = w.addBlob("", strings.NewReader("stray")) },
		`unexpected entry "../x"`:  func(w *writer, _ *Item) { _ = w.addEntry("../x", nil) },
		"over the limit of 4.0":    func(w *writer, _ *Item) { _ = w.addEntry(indexEntry, make([]byte, maxIndexSize+1)) },
	} {
		g, dir := NewWithT(t), t.TempDir()
		g.Expect(unpack(t, forge(t, change), dir)).To(MatchError(ContainSubstring(want)))
		g.Expect(os.ReadDir(dir)).To(BeEmpty())
	}
}

func TestAHeaderHoldsAnySize(t *testing.T) {
	g := NewWithT(t)
	block, err := header(blobPrefix+digestOf(nil).Hex, 1<<40)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(block).To(HaveLen(blockSize))
	g.Expect(tar.NewReader(bytes.NewReader(block)).Next()).To(HaveField("Size", int64(1<<40)))
}

func TestTheLongestMirrorOfWholeElementsWins(t *testing.T) {
	mirrors := Mirrors{"quay.io": "a.example/quay", "quay.io/team/": "b.example/"}
	for from, to := range map[string]string{
		"quay.io/team/x": "b.example/x", "quay.io/teams/x": "a.example/quay/teams/x", "quay.io.example/x": "quay.io.example/x",
	} {
		NewWithT(t).Expect(mirrors.apply(from)).To(Equal(to))
	}
}

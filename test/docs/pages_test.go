package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	checkout = os.DirFS("../..")
	fence    = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan = regexp.MustCompile("`([^`]+)`")
)

// page is a Markdown file, by its path in the checkout.
type page struct{ path, text string }

func read(t *testing.T, name string) page {
	t.Helper()
	text, err := fs.ReadFile(checkout, name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return page{name, strings.ReplaceAll(string(text), "\r\n", "\n")}
}

func manual(t *testing.T) []page {
	t.Helper()
	pages := []page{read(t, "README.md")}
	for _, folder := range []string{"docs", "examples"} {
		NewWithT(t).Expect(fs.WalkDir(checkout, folder, func(name string, _ fs.DirEntry, err error) error {
			if err == nil && path.Ext(name) == ".md" {
				pages = append(pages, read(t, name))
			}
			return err
		})).To(Succeed())
	}
	return pages
}

// prose is the text without its code blocks.
func (p page) prose() string { return fence.ReplaceAllString(p.text, "") }

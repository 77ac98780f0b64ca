package docs

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	mention     = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
)

func TestEveryRelativeLinkAndAnchorResolves(t *testing.T) {
	for _, p := range manual(t) {
		for _, target := range p.links() {
			if err := resolve(t, target); err != nil {
				t.Errorf("%s: %v", p.path, err)
			}
		}
	}
}

func TestEveryPageThatCodeOrManifestsNameExists(t *testing.T) {
	for _, folder := range []string{"addons", "api", "bootstrap", "config", "controlplane", "examples", "infrastructure", "internal", "profiles", "templates"} {
		NewWithT(t).Expect(fs.WalkDir(checkout, folder, func(name string, _ fs.DirEntry, err error) error {
			if ext := path.Ext(name); err != nil || (ext != ".go" && ext != ".yaml") {
				return err
			}
			for _, target := range mention.FindAllString(read(t, name).text, -1) {
				if err := resolve(t, target); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
			return nil
		})).To(Succeed())
	}
}

func TestTheIndexLeadsToEveryPage(t *testing.T) {
	g := NewWithT(t)
	indexed := []string{"docs/README.md"}
	for _, target := range read(t, "docs/README.md").links() {
		file, _, _ := strings.Cut(target, "#")
		indexed = append(indexed, file)
	}
	pages, err := fs.Glob(checkout, "docs/*.md")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(indexed).To(ContainElements(pages))
}

// links returns the targets of the page's relative links, as paths in the checkout.
func (p page) links() []string {
	var targets []string
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose(), "code"), -1) {
		switch target := match[1]; {
		case strings.Contains(target, "://"):
		case strings.HasPrefix(target, "#"):
			targets = append(targets, p.path+target)
		default:
			targets = append(targets, path.Join(path.Dir(p.path), target))
		}
	}
	return targets
}

func resolve(t *testing.T, target string) error {
	file, anchor, _ := strings.Cut(target, "#")
	if _, err := fs.Stat(checkout, file); err != nil {
		return err
	}
	if anchor != "" && !read(t, file).anchors()[anchor] {
		return fmt.Errorf("%s has no heading for #%s", file, anchor)
	}
	return nil
}

// anchors names the headings as GitHub does.
func (p page) anchors() map[string]bool {
	anchors := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(p.prose(), -1) {
		words := punctuation.ReplaceAllString(link.ReplaceAllString(match[1], ""), "")
		plain := strings.ReplaceAll(strings.ToLower(words), " ", "-")
		anchor := plain
		for n := 1; anchors[anchor]; n++ {
			anchor = fmt.Sprintf("%s-%d", plain, n)
		}
		anchors[anchor] = true
	}
	return anchors
}

package web_test

import (
	"encoding/hex"
	"io/fs"
	"math"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/console/web"
)

var colourToken = regexp.MustCompile(`--([a-z-]+): (?:light-dark\(#(\w{6}), #(\w{6})\)|#(\w{6}));`)

// The ratios are those of WCAG 2, level AA: 4.5 for text, and 3 for the outline of a control.
func TestColoursHaveEnoughContrastInBothThemes(t *testing.T) {
	g := NewWithT(t)
	tokens, err := fs.ReadFile(web.Files(), "assets/css/tokens.css")
	g.Expect(err).NotTo(HaveOccurred())
	themes := map[string]map[string]string{"light": {}, "dark": {}}
	for _, found := range colourToken.FindAllStringSubmatch(string(tokens), -1) {
		themes["light"][found[1]], themes["dark"][found[1]] = found[2]+found[4], found[3]+found[4]
	}

	for theme, colours := range themes {
		expect := func(least float64, front string, backs ...string) {
			for _, back := range backs {
				a, b := luminance(g, colours[front]), luminance(g, colours[back])
				g.Expect((max(a, b)+0.05)/(min(a, b)+0.05)).To(BeNumerically(">=", least), "%s on %s, %s", front, back, theme)
			}
		}
		for _, tone := range []string{"accent", "ok", "busy", "warn", "bad"} {
			for _, text := range []string{tone, "text", "muted"} {
				expect(4.5, text, tone+"-soft", "page", "surface", "sunken", "hover")
			}
		}
		expect(4.5, "on-fill", "accent-fill", "danger-fill")
		expect(3, "line-control", "surface")
	}
}

func luminance(g Gomega, colour string) (sum float64) {
	channels, err := hex.DecodeString(colour)
	g.Expect(channels, err).To(HaveLen(3))
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		if c := float64(channels[i]) / 255; c <= 0.04045 {
			sum += weight * c / 12.92
		} else {
			sum += weight * math.Pow((c+0.055)/1.055, 2.4)
		}
	}
	return sum
}

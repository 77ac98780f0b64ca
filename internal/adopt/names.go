package adopt

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// These leave room for what is appended to them, within a label's 63 characters.
	maxClusterName    = 40
	maxDeploymentName = 53
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// dnsName turns any text into a DNS label. One that is cut short gets a hash of the original.
func dnsName(text string, limit int) string {
	name := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if name != "" && len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(text))
	suffix := fmt.Sprintf("%x", sum[:3])
	return strings.TrimLeft(strings.TrimRight(name[:min(len(name), limit-len(suffix)-1)], "-")+"-"+suffix, "-")
}

// defaultName gives a cluster that Omnebula made, as <namespace>_<cluster>, its old name back.
func defaultName(omniName string, marked bool) string {
	if _, name, found := strings.Cut(omniName, "_"); found && marked {
		omniName = name
	}
	return dnsName(omniName, maxClusterName)
}

// unique returns a DNS label for the text that is not yet taken.
func unique(text string, limit int, taken func(string) bool) string {
	name := dnsName(text, limit)
	for n := 2; taken(name); n++ {
		name = dnsName(fmt.Sprintf("%s-%d", text, n), limit)
	}
	return name
}

const maxLabel = validation.DNS1123LabelMaxLength

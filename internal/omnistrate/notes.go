package omnistrate

import (
	"regexp"
	"strings"

	"github.com/omnebula/omnebula/internal/manifest"
)

// whyLeftOut explains a field, in lower case, that has no counterpart.
func whyLeftOut(key string) string {
	switch key {
	case "deployment":
		return "cloud accounts have no counterpart; spec.placement names the clusters"
	case "tenancytype":
		return "each instance gets a namespace, or with spec.placement.dedicatedCluster a cluster"
	case "pricing", "metering", "billingproviders", "billingproductid":
		return "there is no billing"
	case "systemworkflows", "customworkflows":
		return "there are no workflows; objects are applied, kept in step and deleted"
	case "features":
		return "logs and metrics are not collected"
	case "capabilities":
		return "backups, scaling and the like are up to the operator or the chart"
	case "loadbalancers", "network":
		return "a Service in the template or the chart opens ports"
	case "terraformconfigurations", "kustomizeconfiguration":
		return "only operators and Helm charts are supported"
	case "scope":
		return "there is no choice of cloud, so the parameter is always there"
	case "chartaffinitycontrol":
		return "nothing is added to a chart's Pods; put $sys.compute.nodeAffinity into its values"
	}
	return "a ServicePlan has no such field"
}

// siteSpecific finds lines that work only in a cluster that Omnistrate has made.
var siteSpecific = []struct {
	pattern *regexp.Regexp
	note    string
}{
	{
		regexp.MustCompile(`omnistrate\.com/[-a-zA-Z]+`),
		"$0 is a label of Omnistrate's nodes, and a Pod that demands it will not be scheduled; use $$sys.compute.nodeAffinity",
	},
	{
		regexp.MustCompile(`(?i)storageClass(?:Name)?["']?\s*:\s*["']?([a-z0-9][-a-z0-9.]*)`),
		"the storage class $1 may not exist in your clusters; use $$sys.storage.className",
	},
	{
		regexp.MustCompile(`service\.beta\.kubernetes\.io/(?:aws|azure)|(?:cloud\.google\.com|networking\.gke\.io)/`),
		"annotations that begin with $0 need that cloud's load balancers",
	},
}

// noteSiteSpecific says each thing once, at its first line.
func (s *source) noteSiteSpecific() {
	said := map[string]bool{}
	at := manifest.Position{File: s.document.Position.File, Line: s.offset}
	for line := range strings.Lines(s.document.Text()) {
		if at.Line++; strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for _, thing := range siteSpecific {
			for _, match := range thing.pattern.FindAllStringSubmatchIndex(line, -1) {
				if note := string(thing.pattern.ExpandString(nil, thing.note, line, match)); !said[note] {
					said[note], s.problems = true, append(s.problems, at.Warningf("%s", note))
				}
			}
		}
	}
}

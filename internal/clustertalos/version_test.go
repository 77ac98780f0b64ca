package clustertalos

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

func TestTalosOfControlPlane(t *testing.T) {
	for name, tc := range map[string]struct {
		spec, initial, upgrade string
		running                []string
		want                   Version
	}{
		"new":                     {spec: "v1.12.6", want: Version{"v1.12.6", false}},
		"just moved, mid-upgrade": {spec: "v1.13.0", initial: "1.12.6", want: Version{"v1.12.6", false}},
		"upgrade not begun":       {spec: "v1.13.0", upgrade: "v1.13.0", running: []string{"v1.12.6"}, want: Version{"v1.12.6", true}},
		"an old image joins":      {spec: "v1.12.10", running: []string{"v1.12.9", "v1.12.10"}, want: Version{"v1.12.10", true}},
		"going back":              {spec: "v1.12.6", upgrade: "v1.12.6", running: []string{"v1.13.0"}, want: Version{"v1.12.6", true}},
	} {
		controlPlane := &controlplanev1.OmniControlPlane{}
		controlPlane.Spec.Talos.Version, controlPlane.Annotations = tc.spec, map[string]string{controlplanev1.InitialTalosAnnotation: tc.initial}
		controlPlane.Status.Upgrade = controlplanev1.Upgrade{Component: "Talos", Version: tc.upgrade}
		for _, version := range tc.running {
			controlPlane.Status.TalosVersions = append(controlPlane.Status.TalosVersions, clusterv1.StatusVersion{Version: version})
		}
		NewWithT(t).Expect(ofControlPlane(controlPlane)).To(Equal(tc.want), name)
	}
}

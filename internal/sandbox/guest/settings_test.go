package guest

import (
	"reflect"
	"strings"
	"testing"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

func TestRender(t *testing.T) {
	for name, tc := range map[string]struct {
		patches []string
		change  func(*settings)
		failure string
	}{
		"no patches":               {change: func(*settings) {}},
		"provider ID in config":    {patches: []string{"machine: {kubelet: {extraConfig: {providerID: 'one://1'}}}"}, change: func(s *settings) { s.providerID = "one://1" }},
		"the flag beats the file":  {patches: []string{"machine: {kubelet: {extraArgs: {provider-id: flag}, extraConfig: {providerID: file}}}"}, change: func(s *settings) { s.providerID = "flag" }},
		"no CNI":                   {patches: []string{"cluster: {network: {cni: {name: none}}}"}, change: func(s *settings) { s.hasCNI = false }},
		"scheduling allowed":       {patches: []string{"cluster: {allowSchedulingOnControlPlanes: true}"}, change: func(s *settings) { s.schedulable = true }},
		"pinned kubelet":           {patches: []string{"machine: {kubelet: {image: 'registry:5000/kubelet:v1.34.1'}}"}, change: func(s *settings) { s.kubeletVersion = "1.34.1" }},
		"trusted roots":            {patches: []string{TrustDocument([]byte("a\nb\n"))}, change: func(s *settings) { s.trustedRoots = []string{"\nomni:\n=====\na\nb\n"} }},
		"hostname document":        {patches: []string{"{apiVersion: v1alpha1, kind: HostnameConfig, hostname: h, auto: 'off'}"}, change: func(s *settings) { s.hostname = "h" }},
		"old and new hostname mix": {patches: []string{"machine: {network: {hostname: h}}"}, failure: "hostname"},
		"unknown CNI":              {patches: []string{"cluster: {network: {cni: {name: other}}}"}, failure: "cni name"},
	} {
		t.Run(name, func(t *testing.T) {
			config := &omni.Config{Cluster: "c", ControlPlane: true, TalosVersion: "1.12.6", KubernetesVersion: "1.34.3"}
			for _, data := range tc.patches {
				config.Patches = append(config.Patches, omni.Patch{ID: "p", Data: data})
			}
			got, err := render(config)
			if tc.failure != "" || err != nil {
				if tc.failure == "" || err == nil || !strings.Contains(err.Error(), tc.failure) {
					t.Fatalf("got error %v, want one about %q", err, tc.failure)
				}
				return
			}
			want := &settings{
				config: config, kubeletVersion: "1.34.3",
				apiServerVersion: "1.34.3", controllerManagerVersion: "1.34.3", schedulerVersion: "1.34.3",
				hasCNI:     true,
				nodeLabels: map[string]string{"node.kubernetes.io/exclude-from-external-load-balancers": ""},
			}
			tc.change(want)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestRenderEverySupportedMinor(t *testing.T) {
	for _, talos := range []string{"1.11.5", "1.12.6", "1.13.2"} {
		for _, controlPlane := range []bool{true, false} {
			if _, err := render(&omni.Config{Cluster: "c", ControlPlane: controlPlane, TalosVersion: talos, KubernetesVersion: "1.34.3"}); err != nil {
				t.Errorf("Talos %s, control plane %t: %v", talos, controlPlane, err)
			}
		}
	}
}

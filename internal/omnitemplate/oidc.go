package omnitemplate

import (
	"fmt"
	"maps"

	"sigs.k8s.io/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
)

// Talos creates files only under /var.
const (
	oidcDirectory = "/var/lib/omnebula/oidc"
	oidcCAFile    = oidcDirectory + "/ca.crt"
)

type oidcDocument struct {
	Machine struct {
		Files []machineFile `json:"files"`
	} `json:"machine,omitzero"`
	Cluster struct {
		APIServer struct {
			ExtraArgs    map[string]string `json:"extraArgs"`
			ExtraVolumes []hostVolume      `json:"extraVolumes,omitempty"`
		} `json:"apiServer"`
	} `json:"cluster"`
}

type machineFile struct {
	Op          string `json:"op"`
	Path        string `json:"path"`
	Permissions int    `json:"permissions"`
	Content     string `json:"content"`
}

type hostVolume struct {
	HostPath  string `json:"hostPath"`
	MountPath string `json:"mountPath"`
	ReadOnly  bool   `json:"readonly"`
}

// oidcPatch returns the patch of the control-plane machines for an OpenID Connect provider.
func oidcPatch(oidc controlplanev1.OIDC) (string, error) {
	ca, err := connection.ParseCA(oidc.CA)
	if err != nil {
		return "", fmt.Errorf("oidc.ca: %w", err)
	}
	var document oidcDocument
	server := &document.Cluster.APIServer
	server.ExtraArgs = map[string]string{
		"oidc-issuer-url":      oidc.IssuerURL,
		"oidc-client-id":       oidc.ClientID,
		"oidc-username-claim":  oidc.UsernameClaim,
		"oidc-username-prefix": oidc.UsernamePrefix,
		"oidc-groups-claim":    oidc.GroupsClaim,
		"oidc-groups-prefix":   oidc.GroupsPrefix,
	}
	maps.DeleteFunc(server.ExtraArgs, func(_, value string) bool { return value == "" })
	if ca != "" {
		// The API server's container sees none of the machine's trusted roots, and does not run as root.
		document.Machine.Files = []machineFile{{Op: "create", Path: oidcCAFile, Permissions: 0o644, Content: ca}}
		server.ExtraVolumes = []hostVolume{{HostPath: oidcDirectory, MountPath: oidcDirectory, ReadOnly: true}}
		server.ExtraArgs["oidc-ca-file"] = oidcCAFile
	}
	text, err := yaml.Marshal(document)
	return string(text), err
}

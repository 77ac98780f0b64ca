package omnitemplate

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"

	talosconfig "github.com/siderolabs/talos/pkg/machinery/config"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
)

// hostAccess is how to talk to one host. Talos keeps it per host, not per mirror.
type hostAccess struct {
	ca    string
	login login
}

type login struct {
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
}

// mirrorsPatch returns the Talos documents for registryMirrors, or "".
func mirrorsPatch(cluster Cluster) (string, error) {
	mirrors := slices.SortedFunc(slices.Values(cluster.Settings.RegistryMirrors), func(a, b controlplanev1.RegistryMirror) int {
		return cmp.Compare(a.Registry, b.Registry)
	})
	if len(mirrors) == 0 {
		return "", nil
	}
	talos, hosts := oldestTalos(cluster), map[string]hostAccess{}
	for _, mirror := range mirrors {
		if mirror.SkipFallback && !talos.Greater(talosconfig.TalosVersion1_8) {
			return "", fmt.Errorf("registry mirror %s: skipFallback needs Talos 1.9 on every machine", mirror.Registry)
		}
		if err := addHosts(hosts, mirror, cluster.Values); err != nil {
			return "", fmt.Errorf("registry mirror %s: %w", mirror.Registry, err)
		}
	}
	var out writer
	if talos.Greater(talosconfig.TalosVersion1_11) {
		writeRegistryDocuments(&out, mirrors, hosts)
	} else {
		writeMachineRegistries(&out, mirrors, hosts)
	}
	return string(joinDocuments(out.documents)), out.err
}

// oldestTalos is the version that documents must suit: a machine refuses a whole configuration for one kind
// that it does not know, and during an upgrade it runs an older version than the spec's.
func oldestTalos(cluster Cluster) *talosconfig.VersionContract {
	versions := []string{cluster.Settings.Talos.Tag()}
	for _, node := range cluster.Nodes {
		versions = append(versions, node.TalosVersion)
	}
	oldest := talosconfig.TalosVersionCurrent
	for _, version := range versions {
		if contract, err := talosconfig.ParseContractFromVersion(version); err == nil && oldest.Greater(contract) {
			oldest = contract
		}
	}
	return oldest
}

func addHosts(hosts map[string]hostAccess, mirror controlplanev1.RegistryMirror, values Values) error {
	access, err := accessOf(mirror, values)
	if err != nil {
		return err
	}
	for _, endpoint := range mirror.Endpoints {
		address, err := url.Parse(endpoint)
		if err != nil || address.Host == "" {
			return fmt.Errorf("endpoint %q is not a URL", endpoint)
		}
		known := hosts[address.Host]
		if conflict(known.ca, access.ca) || conflict(known.login, access.login) {
			return fmt.Errorf("another mirror gives %s a different ca or other credentials, and Talos keeps one of each per host", address.Host)
		}
		if access.ca != "" && address.Scheme != "https" {
			return fmt.Errorf("it has a ca, but endpoint %s does not use https", endpoint)
		}
		hosts[address.Host] = hostAccess{cmp.Or(known.ca, access.ca), cmp.Or(known.login, access.login)}
	}
	return nil
}

func conflict[T comparable](a, b T) bool {
	var unset T
	return a != unset && b != unset && a != b
}

func accessOf(mirror controlplanev1.RegistryMirror, values Values) (hostAccess, error) {
	ca, err := connection.ParseCA(mirror.CA)
	if err != nil {
		return hostAccess{}, fmt.Errorf("ca: %w", err)
	}
	if mirror.CredentialsSecretRef.Name == "" {
		return hostAccess{ca: ca}, nil
	}
	secret := Source{SecretKind, mirror.CredentialsSecretRef.Name}
	username, usernameErr := values.get(secret, "username")
	password, passwordErr := values.get(secret, "password")
	if err := cmp.Or(usernameErr, passwordErr); err != nil {
		return hostAccess{}, err
	}
	credentials := login{connection.CleanText(username), connection.CleanText(password)}
	if credentials.Username == "" || credentials.Password == "" {
		return hostAccess{}, fmt.Errorf("%s has an empty username or password", secret)
	}
	return hostAccess{ca, credentials}, nil
}

// writeRegistryDocuments writes the form of Talos 1.12 and later.
func writeRegistryDocuments(out *writer, mirrors []controlplanev1.RegistryMirror, hosts map[string]hostAccess) {
	type endpoint struct {
		URL          string `json:"url"`
		OverridePath bool   `json:"overridePath,omitempty"`
	}
	type document struct {
		APIVersion   string     `json:"apiVersion"`
		Kind         string     `json:"kind"`
		Name         string     `json:"name"`
		Endpoints    []endpoint `json:"endpoints,omitempty"`
		SkipFallback bool       `json:"skipFallback,omitempty"`
		CA           string     `json:"ca,omitempty"`
		login
	}
	const version = "v1alpha1"
	for _, mirror := range mirrors {
		var endpoints []endpoint
		for _, address := range mirror.Endpoints {
			endpoints = append(endpoints, endpoint{address, mirror.OverridePath})
		}
		out.add(document{APIVersion: version, Kind: "RegistryMirrorConfig", Name: mirror.Registry, Endpoints: endpoints, SkipFallback: mirror.SkipFallback})
	}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		if ca := hosts[host].ca; ca != "" {
			out.add(document{APIVersion: version, Kind: "RegistryTLSConfig", Name: host, CA: ca})
		}
		if credentials := hosts[host].login; credentials != (login{}) {
			out.add(document{APIVersion: version, Kind: "RegistryAuthConfig", Name: host, login: credentials})
		}
	}
}

// writeMachineRegistries writes the form of Talos 1.11 and earlier.
func writeMachineRegistries(out *writer, mirrors []controlplanev1.RegistryMirror, hosts map[string]hostAccess) {
	type mirrorField struct {
		Endpoints    []string `json:"endpoints"`
		OverridePath bool     `json:"overridePath,omitempty"`
		SkipFallback bool     `json:"skipFallback,omitempty"`
	}
	type tlsField struct {
		CA []byte `json:"ca"`
	}
	type hostField struct {
		TLS  tlsField `json:"tls,omitzero"`
		Auth login    `json:"auth,omitzero"`
	}
	type registries struct {
		Mirrors map[string]mirrorField `json:"mirrors"`
		Config  map[string]hostField   `json:"config,omitempty"`
	}
	all := registries{map[string]mirrorField{}, map[string]hostField{}}
	for _, mirror := range mirrors {
		all.Mirrors[mirror.Registry] = mirrorField{mirror.Endpoints, mirror.OverridePath, mirror.SkipFallback}
	}
	for host, access := range hosts {
		if access != (hostAccess{}) {
			all.Config[host] = hostField{tlsField{append([]byte(nil), access.ca...)}, access.login}
		}
	}
	out.add(map[string]map[string]registries{"machine": {"registries": all}})
}

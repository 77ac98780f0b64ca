// Package chart downloads Helm charts and reads values, within limits. It uses none of Helm's local state: no
// cache folder, plugin, registry login or HELM_ variable, and it never touches the disk.
package chart

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/omnebula/omnebula/internal/connection"
)

// Ref is one version of a chart, and the means to get it.
type Ref struct {
	Repository, Name, Version string
	// CA holds PEM certificates to trust besides the system's.
	CA          string
	PlainHTTP   bool
	Credentials Credentials
}

func (r Ref) String() string {
	return fmt.Sprintf("chart %s %s of %s", r.Name, r.Version, r.Repository)
}

// key covers the credentials and the CA, so that the cache gives nobody what the repository would refuse them.
type key [sha256.Size]byte

func (r Ref) key() key {
	return sha256.Sum256(fmt.Appendf(nil, "%q %t",
		[]string{r.Repository, r.Name, r.Version, r.CA, r.Credentials.Username, r.Credentials.Password}, r.PlainHTTP))
}

// Credentials sign in to a repository. The zero value is anonymous.
type Credentials struct{ Username, Password string }

// String keeps them out of logs.
func (Credentials) String() string { return "(credentials)" }

// ReadCredentials finds a repository's credentials in the data of a Secret.
func ReadCredentials(data map[string][]byte, repository string) (Credentials, error) {
	if config, found := data[corev1.DockerConfigJsonKey]; found {
		return dockerCredentials(config, repository)
	}
	credentials := Credentials{
		Username: connection.CleanText(string(data[corev1.BasicAuthUsernameKey])),
		Password: connection.CleanText(string(data[corev1.BasicAuthPasswordKey])),
	}
	if credentials.Username == "" || credentials.Password == "" {
		return Credentials{}, errors.New(`it needs the keys "username" and "password", or ".dockerconfigjson"`)
	}
	return credentials, nil
}

func dockerCredentials(data []byte, repository string) (Credentials, error) {
	var config struct {
		Auths map[string]struct{ Username, Password, Auth string }
	}
	if json.Unmarshal([]byte(connection.CleanText(string(data))), &config) != nil {
		return Credentials{}, errors.New(`its ".dockerconfigjson" is not a Docker configuration in JSON`)
	}
	host := registryHost(repository)
	for _, server := range slices.Sorted(maps.Keys(config.Auths)) {
		if registryHost(server) != host {
			continue
		}
		entry := config.Auths[server]
		if pair, err := base64.StdEncoding.DecodeString(entry.Auth); err == nil && len(pair) > 0 {
			entry.Username, entry.Password, _ = strings.Cut(string(pair), ":")
		}
		if entry.Username != "" && entry.Password != "" {
			return Credentials{entry.Username, entry.Password}, nil
		}
	}
	return Credentials{}, fmt.Errorf(`its ".dockerconfigjson" has no user name and password for %s`, host)
}

// registryHost returns the host of a URL, whose scheme may be left out. Docker Hub has several names.
func registryHost(server string) string {
	if parsed, err := url.Parse(server); err == nil && parsed.Host != "" {
		server = parsed.Host
	}
	host, _, _ := strings.Cut(strings.ToLower(server), "/")
	if host == "docker.io" || host == "index.docker.io" {
		return "registry-1.docker.io"
	}
	return host
}

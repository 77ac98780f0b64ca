package omnitemplate

import (
	"testing"

	. "github.com/onsi/gomega"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

const exampleCA = `-----BEGIN CERTIFICATE-----
MIIBfjCCASWgAwIBAgIUdSXIE4hUQK9kXVOM0SFV05M6sRAwCgYIKoZIzj0EAwIw
FTETMBEGA1UEAwwKRXhhbXBsZSBDQTAeFw0yNjEyMjUwNzQyNThaFw00NjEyMjAw
NzQyNThaMBUxEzARBgNVBAMMCkV4YW1wbGUgQ0EwWTATBgcqhkjOPQIBBggqhkjO
PQMBBwNCAARRDtvIrxvJ26eFcgogIepqZnEJHJ2TJxlcPlgcegoIk5CNp4nos39/
GdTLDs1LrZ3O6dK45Qlhf5fLp4KGSehNo1MwUTAdBgNVHQ4EFgQUD0paMBjw7hxR
HHnFnf5xzzEz22IwHwYDVR0jBBgwFoAUD0paMBjw7hxRHHnFnf5xzzEz22IwDwYD
VR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNHADBEAiBJtnSmGFaIZXtCUit5FRtT
9pSowIkDBFnRyZMjfkUWNgIgOMpppRzrC/6KX8Yo2LZ4/kXc5YCIe0ixOEd1YVrs
+n0=
-----END CERTIFICATE-----
`

func loadTalos(t *testing.T, cluster Cluster, id string) talosconfig.Provider {
	t.Helper()
	config, err := configloader.NewFromBytes([]byte(dataOf(t, synced(t, cluster), id)))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return config
}

func TestMirrorsMeanTheSameToEveryTalos(t *testing.T) {
	for name, test := range map[string]struct {
		spec, running string
		documents     int
	}{
		"1.11":               {"v1.11.5", "", 1},
		"1.12":               {"v1.12.6", "v1.12.0", 4},
		"1.13":               {"v1.13.2", "1.12.6", 4},
		"on the way to 1.12": {"v1.12.6", "v1.11.5", 1},
		"on the way to 1.11": {"v1.11.5", "v1.12.6", 1},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := sampleWith(t, `{talos: {version: %s}, registryMirrors: [
				{registry: docker.io, endpoints: ['https://pulp:8443/v2/docker'], overridePath: true, skipFallback: true, ca: %q, credentialsSecretRef: {name: pulp}},
				{registry: '*', endpoints: ['http://plain', 'https://pulp:8443']}]}`, test.spec, exampleCA)
			cluster.Nodes[1].TalosVersion = test.running
			cluster.Values = Values{{SecretKind, "pulp"}: {"username": "\ufeff007", "password": "a: 'b' #c\r\n"}}

			config := loadTalos(t, cluster, "100-cluster-team_prod.omnebula.registry-mirrors")
			g.Expect(config.Documents()).To(HaveLen(test.documents))
			endpoint := func(url string, overridePath bool) OmegaMatcher {
				return And(HaveField("Endpoint()", url), HaveField("OverridePath()", overridePath))
			}
			mirrors := config.RegistryMirrorConfigs()
			g.Expect(mirrors["docker.io"].Endpoints()).To(HaveExactElements(endpoint("https://pulp:8443/v2/docker", true)))
			g.Expect(mirrors["*"].Endpoints()).To(HaveExactElements(endpoint("http://plain", false), endpoint("https://pulp:8443", false)))
			g.Expect([]bool{mirrors["docker.io"].SkipFallback(), mirrors["*"].SkipFallback()}).To(Equal([]bool{true, false}))
			g.Expect(config.RegistryTLSConfigs()).To(And(HaveLen(1), HaveKeyWithValue("pulp:8443", HaveField("CA()", []byte(exampleCA)))))
			g.Expect(config.RegistryAuthConfigs()).To(And(HaveLen(1),
				HaveKeyWithValue("pulp:8443", And(HaveField("Username()", "007"), HaveField("Password()", "a: 'b' #c")))))
		})
	}
}

func TestMirrorsOfOneHostCannotDisagree(t *testing.T) {
	cluster := sampleWith(t, `registryMirrors: [{registry: a, endpoints: ['https://pulp/a'], credentialsSecretRef: {name: a}},
		{registry: b, endpoints: ['https://pulp/b'], credentialsSecretRef: {name: b}}]`)
	cluster.Values = Values{{SecretKind, "a"}: {"username": "a", "password": "a"}, {SecretKind, "b"}: {"username": "a", "password": "b"}}
	NewWithT(t).Expect(Render(cluster)).Error().To(MatchError(ContainSubstring("Talos keeps one of each per host")))
}

func TestOIDCReachesTheAPIServers(t *testing.T) {
	const id = "100-team_prod-control-planes.omnebula.oidc"
	g := NewWithT(t)
	plain := loadTalos(t, sampleWith(t, "oidc: {issuerURL: 'https://dex', clientID: '007'}"), id).RawV1Alpha1()
	g.Expect(plain.MachineConfig).To(BeNil(), "a file would cost a reboot")
	g.Expect(plain.ClusterConfig.APIServerConfig.ExtraArgs()).To(Equal(map[string][]string{"oidc-issuer-url": {"https://dex"}, "oidc-client-id": {"007"}}))

	full := loadTalos(t, sampleWith(t, `oidc: {issuerURL: 'https://dex', clientID: k, usernameClaim: email, usernamePrefix: '-',
		groupsClaim: groups, groupsPrefix: 'ldap:', ca: %q}`, exampleCA), id).RawV1Alpha1()
	server := full.ClusterConfig.APIServerConfig
	g.Expect(server.ExtraArgs()).To(Equal(map[string][]string{
		"oidc-issuer-url": {"https://dex"}, "oidc-client-id": {"k"}, "oidc-username-claim": {"email"}, "oidc-username-prefix": {"-"},
		"oidc-groups-claim": {"groups"}, "oidc-groups-prefix": {"ldap:"}, "oidc-ca-file": {oidcCAFile},
	}))
	g.Expect(server.ExtraVolumes()).To(HaveExactElements(And(HaveField("HostPath()", oidcDirectory), HaveField("MountPath()", oidcDirectory), HaveField("ReadOnly()", true))))
	g.Expect(full.MachineConfig.MachineFiles).To(HaveExactElements(&v1alpha1.MachineFile{FileOp: "create", FilePath: oidcCAFile, FilePermissions: 0o644, FileContent: exampleCA}))
}

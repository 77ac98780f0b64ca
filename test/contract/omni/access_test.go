package omni_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/state"
	"github.com/golang-jwt/jwt/v5"
	"github.com/siderolabs/go-api-signature/pkg/pgp"
	"github.com/siderolabs/go-api-signature/pkg/serviceaccount"
	"github.com/siderolabs/omni/client/pkg/client/management"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/system"
	"github.com/siderolabs/omni/client/pkg/omni/resources/virtual"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

func TestServerDescribesItselfAndTheCaller(t *testing.T) {
	client := connect(t)
	if version := omnitest.Await[*system.SysVersion](t, client, system.SysVersionID).TypedSpec().Value; !strings.HasPrefix(version.BackendVersion, "v1.") {
		t.Errorf("version: %v", version)
	}
	if user := omnitest.Await[*virtual.CurrentUser](t, client, virtual.CurrentUserID).TypedSpec().Value; user.Role != "Operator" && user.Role != "Admin" {
		t.Errorf("user: %v", user)
	}
	if omnitest.Await[*omnires.FeaturesConfig](t, client, omnires.FeaturesConfigID).TypedSpec().Value.GetAccount().GetId() == "" {
		t.Error("the installation has no account ID")
	}
	talos := omnitest.Await[*omnires.TalosVersion](t, client, omnitest.TalosVersion).TypedSpec().Value
	if !slices.Contains(talos.CompatibleKubernetesVersions, omnitest.KubernetesVersion) {
		t.Errorf("Talos: %v", talos)
	}
}

func TestUnregisteredKeyIsUnauthenticated(t *testing.T) {
	name := newName()
	key, err := pgp.GenerateKey(name, "", name+"@serviceaccount.omni.sidero.dev", time.Hour)
	must(t, err)
	encoded, err := serviceaccount.Encode(name, key)
	must(t, err)
	_, err = omnitest.Connect(t, target.endpoint, encoded, target.ca).Get(t.Context(), omnires.NewCluster(name).Metadata())
	if status.Code(err) != codes.Unauthenticated {
		t.Errorf("got %v", err)
	}
}

func TestControllersResourcesAreOutOfReach(t *testing.T) {
	client := connect(t)
	_, name := createCluster(t, client)
	id := omnitest.Await[*omnires.ClusterUUID](t, client, name)
	if err := client.Update(t.Context(), id); !state.IsOwnerConflictError(err) {
		t.Errorf("writing the cluster's UUID: %v", err)
	}
	if _, err := client.Get(t.Context(), omnires.NewClusterSecrets(name).Metadata()); status.Code(err) != codes.PermissionDenied {
		t.Errorf("reading the cluster's secrets: %v", err)
	}
}

func TestJoinConfigCarriesTheTokenUnchecked(t *testing.T) {
	client := connect(t)
	for _, token := range []string{"", "no-such-token"} {
		reply, err := client.Management.GetMachineJoinConfig(t.Context(), token, false)
		must(t, err)
		config, err := configloader.NewFromBytes([]byte(reply.Config))
		must(t, err)
		if got := config.SideroLink().APIUrl().Query().Get("jointoken"); got == "" || token != "" && got != token {
			t.Errorf("the config for token %q has none or another", token)
		}
		if config.RawV1Alpha1() != nil || len(config.Documents()) != 3 || len(reply.KernelArgs) != 3 {
			t.Errorf("got %d documents and %d kernel arguments, want three each", len(config.Documents()), len(reply.KernelArgs))
		}
	}
}

func TestKubeconfigIsIssuedBeforeTheAPIIsUp(t *testing.T) {
	client := connect(t)
	_, name := createCluster(t, client)
	id := omnitest.Await[*omnires.ClusterUUID](t, client, name).TypedSpec().Value.Uuid

	kubeconfig, err := client.Management.WithCluster(name).Kubeconfig(t.Context(), management.WithServiceAccount(time.Minute, "contract", "viewers"))
	must(t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	must(t, err)
	if len(config.CAData) != 0 || config.ExecProvider != nil {
		t.Error("the kubeconfig has CA data or an exec plugin")
	}
	var claims struct {
		jwt.RegisteredClaims
		Groups      []string `json:"groups"`
		Cluster     string   `json:"cluster"`
		ClusterUUID string   `json:"cluster_uuid"`
	}
	token, _, err := jwt.NewParser().ParseUnverified(config.BearerToken, &claims)
	must(t, err)
	if token.Method.Alg() != "RS256" || claims.Subject != "contract" || !slices.Equal(claims.Groups, []string{"viewers"}) ||
		claims.Cluster != name || claims.ClusterUUID != id || claims.ExpiresAt.Sub(claims.IssuedAt.Time) != time.Minute {
		t.Errorf("%s token with claims %+v", token.Method.Alg(), claims)
	}
}
